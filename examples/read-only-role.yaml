# What `list`, `doctor`, `diff-pods` and `repair --read-only` read. Bind it with a ClusterRoleBinding, or with a
# RoleBinding for one namespace. It leaves out Secrets and logs: see docs/permissions.md for what those add.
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
      - kueue.x-k8s.io
      - leaderworkerset.x-k8s.io
      - ray.io
      - scheduling.run.ai
      - scheduling.volcano.sh
      - scheduling.x-k8s.io
      - spark.apache.org
      - sparkoperator.k8s.io
      - trainer.kubeflow.org
      - workload.codeflare.dev
    resources: ['*']
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [pods, events]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [deployments, replicasets, statefulsets]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list, watch]
  - apiGroups: ['']
    resources: [configmaps, namespaces, nodes, persistentvolumeclaims, resourcequotas, serviceaccounts, services]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [persistentvolumes]
    verbs: [get]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    verbs: [list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [traefik.containo.us, traefik.io]
    resources: [ingressroutes]
    verbs: [list]
