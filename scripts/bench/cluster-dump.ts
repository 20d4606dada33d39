// The benchmark's cluster as `kubectl get -A -o json` would print it, at a size that no test server holds.
import { closeSync, openSync, writeSync } from 'node:fs';
import { jobStatus, podsOf, podStatus, rolesOf } from './controllers.ts';
import { digest, faultOf, manifestOf, NAMESPACES, troubleOf } from './jobs.ts';
import { QUEUES, workloadOf } from './queues.ts';

const CREATED = '2026-01-01T00:00:00Z';
export const DUMPED = '2026-01-01T01:00:00Z';

const byKey = ([first], [second]) => (first < second ? -1 : 1);
/** Go sorts the keys of a map. */
const sorted = (_key, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(byKey)) : value;

function stored(object) {
  const hash = digest(`${object.kind}/${object.metadata.namespace}/${object.metadata.name}`);
  const uid = hash.replace(/(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
  const resourceVersion = String(parseInt(hash.slice(-6), 16));
  return {
    ...object,
    metadata: { ...object.metadata, uid, resourceVersion, creationTimestamp: CREATED, generation: 1 },
  };
}

/** What the API server and its admission plugins add. */
function withDefaults({ spec, ...pod }) {
  const name = `kube-api-access-${digest(pod.metadata.name).slice(0, 5)}`;
  const mount = { name, mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', readOnly: true };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    {
      downwardAPI: { items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }] },
    },
  ];
  const container = ({ ports, readinessProbe, resources = {}, volumeMounts, ...rest }) => ({
    ...rest,
    ...{ imagePullPolicy: 'IfNotPresent', terminationMessagePath: '/dev/termination-log' },
    terminationMessagePolicy: 'File',
    ports: ports?.map((port) => ({ ...port, protocol: 'TCP' })),
    readinessProbe: readinessProbe && {
      ...readinessProbe,
      failureThreshold: 3,
      successThreshold: 1,
      timeoutSeconds: 1,
    },
    resources: resources.limits
      ? { limits: asText(resources.limits), requests: asText({ ...resources.limits, ...resources.requests }) }
      : resources,
    volumeMounts: [...volumeMounts, mount],
  });
  const tolerated = ['not-ready', 'unreachable'].map((state) => ({
    ...{ key: `node.kubernetes.io/${state}`, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 },
  }));
  return {
    ...pod,
    spec: {
      ...{ dnsPolicy: 'ClusterFirst', enableServiceLinks: true, preemptionPolicy: 'PreemptLowerPriority', priority: 0 },
      ...{ schedulerName: 'default-scheduler', securityContext: {}, terminationGracePeriodSeconds: 30 },
      ...{ serviceAccount: 'default', serviceAccountName: 'default' },
      ...spec,
      containers: spec.containers.map(container),
      initContainers: spec.initContainers?.map(container),
      tolerations: [...(spec.tolerations ?? []), ...tolerated],
      volumes: [...spec.volumes, { name, projected: { defaultMode: 420, sources } }],
    },
  };
}

const asText = (amounts) => Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, String(amount)]));

/** With more workers than in the live cluster, so that 20,000 jobs have 150,000 pods. */
function jobOf(index) {
  const manifest = manifestOf(index);
  const [, [, worker]] = rolesOf(manifest);
  worker.replicas = 2 * worker.replicas + (index % 10 === 0 ? 0 : 1);
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) };
  const job = stored({ ...manifest, metadata: { ...manifest.metadata, ...(index % 2 === 0 && { annotations }) } });
  return { ...job, status: jobStatus(job, troubleOf(index)) };
}

function nodeOf(index) {
  const allocatable = { cpu: '256', memory: `${2 ** 31 - 4 * index}Ki`, pods: '250', 'nvidia.com/gpu': '64' };
  const labels = { pool: 'gpu', 'kubernetes.io/hostname': `gpu-${index}` };
  const status = { allocatable, capacity: allocatable, conditions: [{ type: 'Ready', status: 'True' }] };
  return stored({ apiVersion: 'v1', kind: 'Node', metadata: { name: `gpu-${index}`, labels }, spec: {}, status });
}

function* objectsOf(jobs, nodes) {
  for (let index = 0; index < jobs; index++) yield jobOf(index);
  let placed = 0;
  for (let index = 0; index < jobs; index++) {
    const [job, trouble] = [jobOf(index), troubleOf(index)];
    if (trouble === 'queued') yield stored(workloadOf(job));
    for (const [rank, wanted] of (trouble === 'queued' ? [] : podsOf(job)).entries()) {
      wanted.spec.nodeName = trouble === 'unscheduled' ? undefined : `gpu-${placed++ % nodes}`;
      const pod = stored(withDefaults(wanted));
      yield { ...pod, status: podStatus(pod, trouble ?? (rank === 1 ? faultOf(index) : undefined)) };
    }
  }
  for (let index = 0; index < nodes; index++) yield nodeOf(index);
  for (const namespace of NAMESPACES) {
    const metadata = { name: 'data', namespace };
    yield stored({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, status: { phase: 'Bound' } });
  }
  yield* QUEUES.map(stored);
}

/** Gives the number of objects of each kind. */
export function writeDump(path, jobs, nodes) {
  const [file, counts] = [openSync(path, 'w'), {}];
  let before = '{\n    "apiVersion": "v1",\n    "items": [';
  for (const object of objectsOf(jobs, nodes)) {
    writeSync(file, before + `\n${JSON.stringify(object, sorted, 4)}`.replaceAll('\n', '\n        '));
    counts[object.kind] = (counts[object.kind] ?? 0) + 1;
    before = ',';
  }
  writeSync(file, '\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n');
  closeSync(file);
  return counts;
}
