// The resources, other than jobs, that are read.
import type { ResourceName, WorkloadKind } from './kind.ts';

export const named = (kind: string, group = '', plural = `${kind.toLowerCase()}s`): ResourceName => ({
  kind,
  group,
  plural,
});

export const WORKLOADS: Record<WorkloadKind, ResourceName> = {
  Job: named('Job', 'batch'),
  StatefulSet: named('StatefulSet', 'apps'),
  Deployment: named('Deployment', 'apps'),
  ReplicaSet: named('ReplicaSet', 'apps'),
};

export const POD_RESOURCE = named('Pod');
export const EVENTS = named('Event');
export const NODES = named('Node');
export const NAMESPACES = named('Namespace');
export const SECRETS = named('Secret');
export const CONFIG_MAPS = named('ConfigMap');
export const CLAIMS = named('PersistentVolumeClaim');
export const SERVICE_ACCOUNTS = named('ServiceAccount');
export const QUOTAS = named('ResourceQuota');
export const CRDS = named('CustomResourceDefinition', 'apiextensions.k8s.io');
export const KUEUE_WORKLOADS = named('Workload', 'kueue.x-k8s.io');
export const LOCAL_QUEUES = named('LocalQueue', 'kueue.x-k8s.io');
export const POD_GROUPS = [named('PodGroup', 'scheduling.volcano.sh'), named('PodGroup', 'scheduling.x-k8s.io')];
export const INGRESS_ROUTES = [named('IngressRoute', 'traefik.containo.us'), named('IngressRoute', 'traefik.io')];
export const VOLCANO_QUEUES = named('Queue', 'scheduling.volcano.sh');
export const SERVICES = named('Service');
export const ENDPOINT_SLICES = named('EndpointSlice', 'discovery.k8s.io');
export const WEBHOOK_CONFIGURATIONS = ['Mutating', 'Validating'].map((type) =>
  named(`${type}WebhookConfiguration`, 'admissionregistration.k8s.io'),
);
