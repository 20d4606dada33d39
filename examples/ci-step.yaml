# A GitHub Actions step that fails on a job which an operator could not decode or would misread. It needs no cluster.
# The runner must have kubectl and the plugin installed.
- name: Check ML job manifests
  run: kubectl mljob doctor -R -f manifests/ --fail-on warning
