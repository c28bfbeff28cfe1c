name: Patchproof
description: Gives a pull request a verdict, from its own tests run in a sandbox on the base and on the change.
branding:
  icon: check-circle
  color: green

inputs:
  pass-on:
    description: The verdicts with which the step succeeds, separated by commas.
    default: proven, passed
  anthropic-api-key:
    description: With a key, the change is reviewed too. Forks get no secrets, and so only the verdict.
    default: ""
  github-token:
    description: Fetches the commits, lists the caches and posts the review.
    default: ${{ github.token }}

outputs:
  verdict:
    description: proven, passed, flagged, unverified or failed. Empty if nothing was judged.
    value: ${{ steps.judge.outputs.verdict }}
  evidence-file:
    description: The path of the evidence, as the JSON of `patchproof verify --json`.
    value: ${{ steps.judge.outputs.evidence-file }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Prepare the runner
      shell: bash
      run: node "$GITHUB_ACTION_PATH/bin/patchproof.js" action --prepare
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        SANDBOX: "on"

    - if: steps.prepare.outputs.cache-key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/patchproof-cache.tar
        key: ${{ steps.prepare.outputs.cache-key }}
      env:
        # A cache may name any path, such as this action's own code. This way it can write one file, which the next step checks.
        TAR_OPTIONS: --to-command='cat >"$RUNNER_TEMP/patchproof-cache.tar"'

    - id: judge
      name: Gather the evidence
      shell: bash
      # The runner reads the two streams separately, and must meet `stop-commands` before any of the repository's text.
      run: node "$GITHUB_ACTION_PATH/bin/patchproof.js" action 2>&1
      env:
        INPUT_CACHE_KEY: ${{ steps.prepare.outputs.cache-key }}
        INPUT_PASS_ON: ${{ inputs.pass-on }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key || env.ANTHROPIC_API_KEY }}
        DATA_DIR: ${{ runner.temp }}/patchproof
        # All of a repository's caches share 10 GB.
        CACHE_MB: ${{ env.CACHE_MB || '2048' }}
        SANDBOX: "on"

    - if: steps.judge.outputs.cache-key != ''
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/patchproof-cache.tar
        key: ${{ steps.judge.outputs.cache-key }}
