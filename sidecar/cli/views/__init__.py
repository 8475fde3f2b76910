"""How results look as text. These return things to print, and print nothing."""
