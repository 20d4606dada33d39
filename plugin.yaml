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
  platforms:
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-amd64.tar.gz
      sha256: e9f1f3835a42ccf027f4b41dd4546488f8b749d1e20d038babae0ddbf7c4ae95
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-arm64.tar.gz
      sha256: d6ceffdcae677b336c320aed539173be99c6f8222ea9f3b48d236d930627ef13
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-amd64.tar.gz
      sha256: 84c0474bfc8e809d31575f96a968fa0d869f73e221d1b8800413601f31a6bf44
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-arm64.tar.gz
      sha256: c63ea754eb8dab74f6fc442ed53beb727b5499adedc67d5448d1a2864abb16f1
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-windows-amd64.tar.gz
      sha256: a744153c0aebaca53b7e8522cd792fc53b655bd9543c3dd43a50e3c063e13c9a
      bin: kubectl-mljob.exe
