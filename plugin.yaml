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
      sha256: 43a529c56991bd44e916f7fa023a8621e8095168742575e18d53b1076c06514c
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-arm64.tar.gz
      sha256: 34f370d6a355ba9436bc3a8f909dadcb6359c17967db5137086baf49f2593adb
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-amd64.tar.gz
      sha256: ab09cc3aaa9d8bf69c28727a7cc6528a1f82ccf91174b2aeae9b71196dc66b1a
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-arm64.tar.gz
      sha256: f6d16dbbb3e0bc962bf41dad8aaaddeed5e3f2e76cffd32574cd86141cd69aba
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-windows-amd64.tar.gz
      sha256: 91dd4bd8ba9c16cb6ee1a93f20e6cf7038569990dff29ddcb127468a4e949550
      bin: kubectl-mljob.exe
