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
      sha256: 4060f9cd6666ea8a3433b2ef6275ede43aed21f1388e2213480da99b37e0ac6c
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-arm64.tar.gz
      sha256: 0bdde66270b4821bdde50adffe5271bfc3dfdecb7a2f241112b9d690f842f21a
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-amd64.tar.gz
      sha256: 95f53c3f079d6e8998d3b73cd4ffd7f26af01772ae556e47f36a487c93340a32
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-arm64.tar.gz
      sha256: 66772d2b07d154c47bb533e41cb66c6494d1af5a9e2d1e802dad7b3ff4675520
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-windows-amd64.tar.gz
      sha256: d543705b1a25dfc657c2cf9130f122fe834cf42b875f8cb831e204e1c374dca5
      bin: kubectl-mljob.exe
