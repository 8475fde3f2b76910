"""Finds the literals that are given to a name which means a password or a key, in any language or settings format.

No grammar is used, since every file is masked before it is parsed. `search` finds each name with a telling word,
`forms` has the ways of giving it a value, and `values` tells a literal from a variable, a template or a message.
"""
