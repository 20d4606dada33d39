# `npm run release` writes the version and the platforms.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: mljob
spec:
  version: v0.1.0
  shortDescription: Find and repair broken ML jobs
  description: |
    Names the job that has stopped an operator, the field and its author.
    Shows the settings that never reached a job's pods, and where they were
    lost. Fixes, quarantines and restores jobs without stopping their pods,
    with a preview and an undo for every change.
  caveats: |
    For shell completion, save the output of `kubectl mljob completion` as an
    executable file named kubectl_complete-mljob on your PATH.
