name: tare
description: Check skills, memory files, tools and flows, annotate a pull request, and sum up what it does to their tokens.

inputs:
  paths:
    description: Skills, folders of them or projects, one on each line. The default is the whole repository.
    default: ""
  args:
    description: Further options of `tare lint`, with spaces between them, such as `--max-tokens 2500 --strict`.
    default: ""
  sarif:
    description: A file to write a SARIF log to, in place of the annotations.
    default: ""
  against:
    description: A git ref or a file of saved tools to compare with. The default is a pull request's base; empty compares nothing.
    default: ${{ github.event.pull_request.base.sha }}
  tools:
    description: Files of saved tools to compare too, one on each line.
    default: ""
  max-growth:
    description: The growth that fails the job, such as `5%` or `500`. Without it, growth is only reported.
    default: ""

runs:
  using: composite
  steps:
    - name: Build tare
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        npm ci --ignore-scripts --include=dev --no-audit --no-fund
        npm run --silent build
    - name: Compare
      if: ${{ inputs.against != '' }}
      shell: bash
      env:
        AGAINST: ${{ inputs.against }}
        TOOLS: ${{ inputs.tools }}
        MAX_GROWTH: ${{ inputs.max-growth }}
      # It only reads files: no server of the pull request is started.
      run: |
        args=(--markdown "--against=$AGAINST")
        if [ -n "$MAX_GROWTH" ]; then args+=("--max-growth=$MAX_GROWTH"); fi
        while IFS= read -r path; do
          if [ -n "$path" ]; then args+=("--from=$path"); fi
        done <<< "$TOOLS"
        if [ -f "$AGAINST" ] && [ -z "$TOOLS" ]; then
          echo '::error::To compare with a file, name the present tools in the input "tools".'
          exit 2
        fi
        # A checkout has one commit by default.
        if [ ! -f "$AGAINST" ] && ! git rev-parse --quiet --verify --end-of-options "$AGAINST^{commit}" > /dev/null; then
          depth=()
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
          if git fetch --quiet --no-tags --no-recurse-submodules "${depth[@]}" --end-of-options origin "$AGAINST"; then
            args[1]="--against=$(git rev-parse --short=12 FETCH_HEAD)"
          elif [ -z "$MAX_GROWTH" ]; then
            echo '::warning::The base could not be fetched, so nothing was compared. Check out with fetch-depth: 0.'
            exit 0
          fi
        fi
        node "$GITHUB_ACTION_PATH/dist/tare.js" audit "${args[@]}" >> "$GITHUB_STEP_SUMMARY"
    - name: Lint
      if: ${{ !cancelled() }}
      shell: bash
      # Inputs pass through the environment, so that the shell never reads them as code.
      env:
        LINT_PATHS: ${{ inputs.paths }}
        LINT_ARGS: ${{ inputs.args }}
        LINT_SARIF: ${{ inputs.sarif }}
      run: |
        read -r -d '' -a args <<< "$LINT_ARGS" || true
        paths=()
        while IFS= read -r path; do
          if [ -n "$path" ]; then paths+=("$path"); fi
        done <<< "$LINT_PATHS"
        lint() { node "$GITHUB_ACTION_PATH/dist/tare.js" lint "$1" "${args[@]}" -- "${paths[@]}"; }
        if [ -n "$LINT_SARIF" ]; then lint --sarif > "$LINT_SARIF"; else lint --github; fi
