name: encodingmatrix
description: Fail on pages that browsers will decode with the wrong character encoding, and annotate the lines.
branding:
  icon: type
  color: blue
inputs:
  paths:
    description: Files, directories, archives or URLs, separated by spaces or newlines. Quote one that contains a space.
    default: .
  args:
    description: More options for `encodingmatrix check`, quoted as in a shell.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        # The caller's later steps keep their own Python.
        update-environment: false
    # The inputs are passed as environment variables, so that the shell never evaluates them.
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        ARGUMENTS: ${{ inputs.args }} -- ${{ inputs.paths }}
        PYTHONPATH: ${{ runner.temp }}/encodingmatrix
        PYTHONUTF8: "1"
      run: |
        # This Python needs its shared library, which setup-python then does not add to the search path.
        export LD_LIBRARY_PATH="${PYTHON%/*/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m pip install --quiet --disable-pip-version-check --upgrade --target "$PYTHONPATH" "$GITHUB_ACTION_PATH"
        "$PYTHON" -P -c 'import os, shlex, sys
        from encodingmatrix.cli import main
        sys.exit(main(["check", "--format", "github", *shlex.split(os.environ["ARGUMENTS"])]))'
