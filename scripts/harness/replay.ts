import { referencesOf } from '../../src/kube/references.ts';
import { collectionPath } from './api.ts';
import { waitFor } from './wait.ts';

const SERVER_METADATA = ['uid', 'resourceVersion', 'creationTimestamp', 'generation', 'managedFields', 'selfLink'];
const WORKLOADS = ['Job', 'StatefulSet', 'Deployment', 'ReplicaSet'];
const NOT_REPLAYED = ['CustomResourceDefinition', 'Event', 'Service', 'PodGroup', 'ServiceAccount'];

/** Volcano has a Job too. */
const isWorkload = (object) => WORKLOADS.includes(object?.kind) && !object.apiVersion.includes('.');

export async function ensureNamespace(api, name, labels = {}) {
  await api.ensure({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  await api.ensure({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: name } });
}

export async function grant(api, user, namespace, rules) {
  const [apiVersion, metadata] = [
    'rbac.authorization.k8s.io/v1',
    { name: `${user}-${Math.random().toString(36).slice(2)}`, namespace },
  ];
  await api.create({ apiVersion, kind: 'Role', metadata, rules });
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: metadata.name };
  await api.create({ apiVersion, kind: 'RoleBinding', metadata, roleRef, subjects: [{ kind: 'User', name: user }] });
  const [{ apiGroups, resources, verbs }] = rules;
  const spec = { user, resourceAttributes: { namespace, group: apiGroups[0], resource: resources[0], verb: verbs[0] } };
  const review = () => api.send('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { spec });
  await waitFor('the role to take effect', async () => (await review()).body.status.allowed);
}

/**
 * Loads a recording into a live cluster. Owners get new uids, so references are remapped. Whatever a workload owned is
 * left to the real controllers to create again. `rename` maps namespaces. Gives the created objects.
 */
export async function replay(api, recorded, rename = (namespace) => namespace) {
  const byUid = new Map(recorded.map((object) => [object.metadata.uid, object]));
  const ownerOf = ({ metadata }) => metadata.ownerReferences && byUid.get(metadata.ownerReferences[0].uid);
  const depth = (object) => (ownerOf(object) ? 1 + depth(ownerOf(object)) : 0);
  const wanted = recorded.filter((object) => !NOT_REPLAYED.includes(object.kind) && !isWorkload(ownerOf(object)));
  const created = new Map();

  for (const original of wanted.sort((first, second) => depth(first) - depth(second))) {
    const owner = ownerOf(original);
    if (owner && !created.has(owner.metadata.uid)) {
      // A StatefulSet's pod comes back under its old name, and may own things itself.
      const renamed = { ...owner, metadata: { ...owner.metadata, namespace: rename(owner.metadata.namespace) } };
      created.set(owner.metadata.uid, await waitFor(`${owner.kind} ${owner.metadata.name}`, () => api.read(renamed)));
    }
    const object = forCreation(original, rename, created);
    await createPrerequisites(api, object, recorded);
    const manager =
      original.metadata.managedFields?.find((entry) => entry.fieldsV1['f:spec'])?.manager ?? 'kubectl-create';
    const { status, body } = await api.send('POST', `${collectionPath(object)}?fieldManager=${manager}`, object);
    if (status >= 300) throw new Error(`replaying ${object.kind} ${object.metadata.name}: ${body.message}`);
    const restoresStatus = original.status && !isWorkload(object) && object.kind !== 'Pod' && !body.status;
    const options = { subresource: '/status', manager: 'operator' };
    created.set(
      original.metadata.uid ?? body.metadata.uid,
      restoresStatus ? await api.patch(body, { status: original.status }, options) : body,
    );
  }

  const namespaces = new Set(recorded.filter(({ kind }) => kind === 'Pod').map(({ metadata }) => metadata.namespace));
  for (const namespace of namespaces) {
    const expected = recorded.filter(({ kind, metadata }) => kind === 'Pod' && metadata.namespace === namespace).length;
    await waitFor(`the pods of ${namespace}`, async () => (await podsIn(api, rename(namespace))).length >= expected);
  }
  return [...created.values()];
}

export async function podsIn(api, namespace) {
  const { items } = await api.get(`/api/v1/namespaces/${namespace}/pods`);
  return items.map((pod) => ({ ...pod, apiVersion: 'v1', kind: 'Pod' }));
}

/** There is no kubelet to do it. */
export function markRunning(api, pod) {
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  return api.patch(pod, { status }, { subresource: '/status', manager: 'kubelet' });
}

function forCreation(original, rename, created) {
  const object = structuredClone(original);
  const { metadata } = object;
  for (const key of SERVER_METADATA) delete metadata[key];
  metadata.namespace &&= rename(metadata.namespace);
  for (const owner of metadata.ownerReferences ?? []) owner.uid = created.get(owner.uid).metadata.uid;
  // The server derives it from the class, whose value here may be another.
  if (object.kind === 'Pod') delete object.spec.priority;
  if (object.kind === 'Job' && object.apiVersion === 'batch/v1') {
    // These hold the old Job's uid.
    delete object.spec.selector;
    for (const labels of [metadata.labels ?? {}, object.spec.template.metadata.labels]) {
      for (const key of Object.keys(labels)) if (key.endsWith('controller-uid')) delete labels[key];
    }
  }
  return object;
}

async function createPrerequisites(api, object, recorded) {
  const { namespace } = object.metadata;
  if (namespace) await ensureNamespace(api, namespace);
  const pod = (object.kind === 'Pod' ? object.spec : isWorkload(object) && object.spec.template.spec) || {};
  const named = (name, apiVersion, kind, fields = {}) =>
    name && api.ensure({ apiVersion, kind, metadata: { name, namespace }, ...fields });
  await named(pod.serviceAccountName, 'v1', 'ServiceAccount');
  await named(pod.priorityClassName, 'scheduling.k8s.io/v1', 'PriorityClass', { value: 1000 });
  await named(pod.runtimeClassName, 'node.k8s.io/v1', 'RuntimeClass', { handler: 'runc' });
  const claim = { spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } } };
  for (const { resource, name } of referencesOf({ spec: pod })) {
    const isRecorded = recorded.some(({ kind, metadata }) => kind === resource.kind && metadata.name === name);
    if (!isRecorded) await named(name, 'v1', resource.kind, resource.kind === 'PersistentVolumeClaim' ? claim : {});
  }
  // Admission looks these up in caches, which lag.
  if (pod.priorityClassName || pod.runtimeClassName) {
    const probe = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'probe', namespace }, spec: pod };
    await waitFor(
      'admission to catch up',
      async () => (await api.send('POST', `${collectionPath(probe)}?dryRun=All`, probe)).status !== 403,
    );
  }
}
