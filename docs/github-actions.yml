# Drives the loop of the branch that it is started on. See overnight.md.
name: loopui

on:
  workflow_dispatch:
    inputs:
      resume:
        description: Clear the wall first
        type: boolean
        default: false
      note:
        description: A decision or guidance, with resume
        type: string

permissions:
  contents: write

concurrency:
  group: loopui-${{ github.ref }}

jobs:
  drive:
    # The default branch's loop is kept out of git, so no later job could resume it.
    if: github.ref_name != github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          # The branch as it is now. The event's commit is stale in a re-run or a queued job.
          ref: ${{ github.ref }}
          # A bundle of a shallow clone cannot be fetched from.
          fetch-depth: 0
          # The agent gets no token to push with.
          persist-credentials: false

      # Install what the checks need here too.
      - name: Install loopui and the agent
        env:
          LOOPUI_GIT_URL: ${{ vars.LOOPUI_GIT_URL }}
        run: |
          cargo install --locked --git "$LOOPUI_GIT_URL" loopui
          npm install --global @anthropic-ai/claude-code
          mkdir -p ~/.config/loopui
          printf '%s\n' 'one_shot = true' 'max_wait = "30m"' >~/.config/loopui/config.toml
          git config --global user.name 'github-actions[bot]'
          git config --global user.email '41898282+github-actions[bot]@users.noreply.github.com'

      - name: Drive
        id: drive
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          RESUME: ${{ inputs.resume }}
          NOTE: ${{ inputs.note }}
        run: |
          command=(run)
          if [ "$RESUME" = true ]; then command=(resume ${NOTE:+--note "$NOTE"}); fi
          # A signal ends the turn and sets no wall, which leaves time to save the work.
          # Without --foreground, timeout signals twice, and a second signal ends loopui at once.
          code=0
          timeout --foreground 5h loopui "${command[@]}" --agent claude || code=$?
          echo "code=$code" >>"$GITHUB_OUTPUT"
          loopui report --markdown >>"$GITHUB_STEP_SUMMARY" || true

      - name: Save the work and the loop
        if: always() && steps.drive.outcome != 'skipped'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add --all
          git diff --cached --quiet || git commit --no-verify --message 'Save the loop'
          gh auth setup-git
          git push --no-verify origin "HEAD:$GITHUB_REF" && exit
          # Someone pushed meanwhile. A merge would be a tree that no check has seen.
          rescue="loopui/run-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git push --no-verify origin "HEAD:refs/heads/$rescue"
          echo "::error::The push was rejected. The work is on the branch $rescue: merge it."
          exit 1

      - name: Keep the work that could not be pushed
        if: failure() && steps.drive.outcome != 'skipped'
        run: git bundle create "$RUNNER_TEMP/work.bundle" HEAD

      - uses: actions/upload-artifact@v4
        if: failure() && steps.drive.outcome != 'skipped'
        with:
          name: work-${{ github.run_attempt }}
          path: ${{ runner.temp }}/work.bundle

      - name: Fail at a wall
        # 0: the goal is met. 124: time ran out, and the next job goes on from here.
        if: steps.drive.outputs.code != '0' && steps.drive.outputs.code != '124'
        env:
          CODE: ${{ steps.drive.outputs.code }}
        run: exit "$CODE"
