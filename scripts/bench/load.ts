// Fills a real API server, through its API, so that objects have their defaults and managedFields.
import pLimit from 'p-limit';
import { collectionPath, objectPath } from '../harness/api.ts';
import { startControlPlane } from '../harness/control-plane.ts';
import { openCrd } from '../harness/crds.ts';
import { startKubelet } from '../harness/kubelet.ts';
import { ensureNamespace } from '../harness/replay.ts';
import { jobStatus, NODE_COUNT, podsOf, podStatus } from './controllers.ts';
import { faultOf, KINDS, manifestOf, NAMESPACES, troubleOf } from './jobs.ts';
import { QUEUE_CRDS, QUEUES, workloadOf } from './queues.ts';
import { steps, traceback } from './training-log.ts';

export const WRITERS = 12;
// training-operator installs these too, and an empty kind still costs a request.
const UNUSED_KINDS = ['MPIJob', 'PaddleJob', 'JAXJob'];
const LOG_BYTES = 50_000;

export const range = (from, to) => Array.from({ length: to - from }, (_, offset) => from + offset);
const NODES = range(0, NODE_COUNT).map((index) => `gpu-${index}`);

export function inParallel(items, task) {
  const limit = pLimit(WRITERS);
  return Promise.all(items.map((item) => limit(task, item)));
}

/** Gives the function that starts the log of a pod of the job with a given number. */
export function logWriter(kubelet) {
  const log = steps(LOG_BYTES, 0, Date.now() - 200_000);
  return (pod, index, rank) => {
    const fault = faultOfPod(index, rank);
    if (fault === 'unscheduled' || fault === 'unpulled') return;
    const run = kubelet.startRun(pod).append(log);
    if (fault === 'failed') run.append(traceback(rank, rank === 1, Date.now()));
    if (fault === 'failed' || fault === 'crashing') run.end();
  };
}

const faultOfPod = (index, rank) => troubleOf(index) ?? (rank === 1 ? faultOf(index) : undefined);

/** `nodes` are names, `crds` replace those of training-operator, and the rest goes to `startControlPlane`. */
export async function startCluster({ nodes = NODES, crds = undefined, ...options } = {}) {
  const kinds = [...KINDS.map(({ kind }) => kind), ...UNUSED_KINDS];
  const plane = await startControlPlane({
    ...options,
    crds: [...(crds ?? kinds.map((kind) => openCrd(kind, ['v1']))), ...QUEUE_CRDS],
  });
  for (const namespace of NAMESPACES) {
    await ensureNamespace(plane.api, namespace);
    const named = (kind, name) => ({ apiVersion: 'v1', kind, metadata: { name, namespace } });
    const claim = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Ti' } } };
    await plane.api.create({ ...named('Secret', 'storage'), stringData: { token: 'none' } });
    await plane.api.create({ ...named('PersistentVolumeClaim', 'data'), spec: claim });
  }
  for (const queue of QUEUES) await plane.api.create(queue);
  const kubelet = await startKubelet(plane);
  const allocatable = { cpu: '512', memory: '4Ti', pods: '250', 'nvidia.com/gpu': '128' };
  await inParallel(nodes, (name) => kubelet.addNode(name, 'healthy', { labels: { pool: 'gpu' }, allocatable }));
  return { plane, kubelet };
}

/** Creates the jobs numbered `from` up to `to`, with their pods and the pods' logs. */
export async function loadJobs({ api }, kubelet, from, to, shape = { manifestOf, podsOf }) {
  const startLog = logWriter(kubelet);
  async function write(method, path, manager, object) {
    const { status, body } = await api.send(method, `${path}?fieldManager=${manager}`, object);
    if (status >= 300) throw new Error(`${method} ${path}: ${body.message}`);
    return body;
  }
  const create = (object, manager) => write('POST', collectionPath(object), manager, object);
  const setStatus = (object, manager, status) =>
    write('PUT', `${objectPath(object)}/status`, manager, {
      ...object,
      metadata: { ...object.metadata, managedFields: undefined },
      status,
    });

  async function loadJob(index) {
    const manifest = shape.manifestOf(index);
    const applied = index % 2 === 0;
    const annotations = applied && { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) };
    const job = await create(
      { ...manifest, metadata: { ...manifest.metadata, ...(annotations && { annotations }) } },
      applied ? 'kubectl-client-side-apply' : 'OpenAPI-Generator',
    );
    const trouble = troubleOf(index);
    if (trouble === 'queued') await create(workloadOf(job), 'kueue');
    for (const [rank, wanted] of (trouble === 'queued' ? [] : shape.podsOf(job)).entries()) {
      if (trouble === 'unscheduled') delete wanted.spec.nodeName;
      const pod = await create(wanted, 'training-operator');
      await setStatus(pod, 'kubelet', podStatus(pod, faultOfPod(index, rank)));
      startLog(pod, index, rank);
    }
    await setStatus(job, 'training-operator', jobStatus(job, trouble));
  }

  await inParallel(range(from, to), loadJob);
}
