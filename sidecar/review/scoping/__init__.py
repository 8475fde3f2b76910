"""The first step of a review: which two versions it compares, what changed between them, and what is known of that."""
