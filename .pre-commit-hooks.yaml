- id: sidecar-review
  name: sidecar review
  description: Review what is staged. With the default arguments only the structural checks run, which need no key.
  entry: sidecar review --staged
  args: [--no-model]
  language: python
  pass_filenames: false
  # A commit that only deletes files gives the hook no file, and can still break their callers.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
