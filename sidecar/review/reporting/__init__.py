"""The last step of a review: its Report, with the statement of what was checked and what was not."""
