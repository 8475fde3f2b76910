name: Sidecar review
description: Reviews a pull request with Sidecar, and leaves the review on it. Only with `run` is any code run.
branding: {icon: check-circle, color: blue}

inputs:
  pull-request:
    description: The number or the URL of the pull request.
    default: ${{ github.event.pull_request.number }}
  token:
    description: A token that can read contents and, to post, write pull requests.
    default: ${{ github.token }}
  post:
    description: Whether to leave the review on the pull request.
    default: "true"
  fail-on:
    description: The least severity that fails the job, one of error, warning, info and never.
    default: error
  run:
    description: Whether to run the project's tools and tests in a sandbox too, and let findings be proved.
    default: "false"
  options:
    description: More options of `sidecar review`, one a line, such as --no-model or --task=security.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with: {python-version: "3.12", update-environment: false}

    # Without -I, Python would import a venv.py of the checkout.
    - name: Install Sidecar
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/sidecar"
        "$RUNNER_TEMP/sidecar/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    # Ubuntu 24.04 keeps bubblewrap from its namespaces. Only on a runner that is thrown away is that lifted.
    - name: Install the sandbox
      if: ${{ fromJSON(inputs.run) && runner.environment == 'github-hosted' }}
      shell: bash
      run: |
        command -v bwrap || { sudo apt-get update -qq && sudo apt-get install -qq bubblewrap; }
        sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0

    # The report quotes code and a model, so the runner is told to obey no `::command::` in it.
    - name: Review
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ inputs.pull-request }}
        POST: ${{ fromJSON(inputs.post) }}
        RUN: ${{ fromJSON(inputs.run) }}
        FAIL_ON: ${{ inputs.fail-on }}
        OPTIONS: ${{ inputs.options }}
      run: |
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        trap 'echo "::$resume::"' EXIT
        readarray -t options < <(printf %s "$OPTIONS")
        [ "$POST" = true ] && options+=(--post)
        [ "$RUN" = true ] && options+=(--run)
        "$RUNNER_TEMP/sidecar/bin/sidecar" review --pr "$PULL_REQUEST" --fail-on "$FAIL_ON" "${options[@]}" 2>&1
