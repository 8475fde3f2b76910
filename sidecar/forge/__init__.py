"""Pull requests on GitHub and GitLab: finding one, fetching its commits, and leaving a review on it."""
