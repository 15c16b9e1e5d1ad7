name: write-guard
description: Tells before a deployment which Kubernetes writes will be refused or discarded.
branding: {icon: shield, color: blue}
inputs:
  args:
    description: The command's arguments, split at white space. Without any, it is only put on PATH.
    default: ""
runs:
  using: composite
  steps:
    - name: Install write-guard
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository || github.repository }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/install-command" "$GITHUB_SERVER_URL/$REPOSITORY" "$RUNNER_TEMP/write-guard"
        echo "$RUNNER_TEMP/write-guard" >>"$GITHUB_PATH"
    - name: Run write-guard
      if: inputs.args != ''
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -ra args <<<"${ARGS//$'\n'/ }"
        "$RUNNER_TEMP/write-guard/write-guard" "${args[@]}"
