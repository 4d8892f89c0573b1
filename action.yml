name: check-perf
description: Hold a project's exact counts to its committed baseline, and report the result in the job's summary.
branding:
  icon: bar-chart-2
  color: green

inputs:
  args:
    description: More flags for check-perf, quoted as in a shell, such as `--baseline simd --only 'parse/*'`.
    default: ""
  base:
    description: The revision for `--base`. By default, what the pull request or merge queue merges into, or the commit before a push.
    default: ""
  explain:
    description: Whether the summary shows the lines behind the largest changes since the base. That builds the base, if any count has changed.
    default: "true"
  time:
    description: Whether the scenarios that are explained are also timed on both sides, as advice.
    default: "true"
  working-directory:
    description: The project's folder in the repository.
    default: .
  artifact:
    description: The name under which the measurement is uploaded. Each job of a run needs its own. An empty name uploads nothing.
    default: measured

outputs:
  verdict:
    description: "`pass`, `fail` (there are findings) or `error` (it could not check)."
    value: ${{ steps.check.outputs.verdict }}
  measurement:
    description: The path of the measurement, if there is one.
    value: ${{ steps.check.outputs.measurement }}

runs:
  using: composite
  steps:
    - id: locate
      name: Locate the command
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action" locate

    - id: cache
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.key }}

    - if: steps.cache.outputs.cache-hit != 'true'
      name: Install the command
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action" install

    # Saved before the check, since `actions/cache` would save nothing after a red gate.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.locate.outputs.folder }}
        key: ${{ steps.locate.outputs.key }}

    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_EXPLAIN: ${{ inputs.explain }}
        INPUT_TIME: ${{ inputs.time }}
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        PUSH_BASE: ${{ github.event.before }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action" check

    - if: ${{ !cancelled() && inputs.artifact != '' && steps.check.outputs.measurement != '' }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ inputs.artifact }}
        path: ${{ steps.check.outputs.measurement }}
        overwrite: true
