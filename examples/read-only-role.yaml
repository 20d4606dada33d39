# All that `list`, `doctor`, `diff-pods` and `repair --read-only` use. Bind it with a ClusterRoleBinding, or with a
# RoleBinding for one namespace. It leaves out Secrets, so other people's quarantines are not shown.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: mljob-viewer
rules:
  - apiGroups:
      - argoproj.io
      - batch.volcano.sh
      - jobset.x-k8s.io
      - kubeflow.org
      - kubeless.io
      - ray.io
      - sparkoperator.k8s.io
      - trainer.kubeflow.org
    resources: ['*']
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods, events]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
