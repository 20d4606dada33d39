import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { SourceFile } from '../../src/files/source-file.ts';
import { ROOT } from './run.ts';

export const recordingPath = (name, file = 'objects.json') => join(ROOT, 'test/fixtures/recordings', name, file);
export const casePath = (id) => join(ROOT, 'test/fixtures/cases', `${id}.yaml`);
export const objectsIn = (text) => new SourceFile('fixture', text).objects.map(({ value }) => value);
export const recording = (name, file = undefined) => objectsIn(readFileSync(recordingPath(name, file), 'utf8'));
export const caseObjects = (id) => objectsIn(readFileSync(casePath(id), 'utf8'));
export const CASES = JSON.parse(readFileSync(join(ROOT, 'test/fixtures/cases/index.json'), 'utf8'));

// The operators' own CRDs are not ours to commit. docs/tested.md says how to lay them out.
const UPSTREAM_CRDS = process.env.UPSTREAM_CRDS ?? join(ROOT, '../shared/upstream-crds');
export const hasUpstreamCrds = existsSync(UPSTREAM_CRDS);

export function upstreamCrd(file) {
  const bytes = readFileSync(join(UPSTREAM_CRDS, file));
  return objectsIn(String(file.endsWith('.gz') ? gunzipSync(bytes) : bytes))[0];
}

export const container = (name, fields = {}) => ({ name, image: 'example.com/trainer:1.0', ...fields });

/** A TFJob v1 with one Worker role. */
export function tfJob(name, { namespace = 'default', spec = {}, template = {}, replicas = 1, metadata = {} } = {}) {
  const podSpec = { containers: [container('tensorflow')], ...spec };
  return {
    apiVersion: 'kubeflow.org/v1',
    kind: 'TFJob',
    metadata: { name, namespace, ...metadata },
    spec: {
      tfReplicaSpecs: { Worker: { replicas, restartPolicy: 'Never', template: { ...template, spec: podSpec } } },
    },
  };
}

export const WORKER_TEMPLATE = '/spec/tfReplicaSpecs/Worker/template';

export function ownerReference({ apiVersion, kind, metadata: { name, uid } }) {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** The pod that training-operator makes of a `tfJob`. */
export function workerPod(job, index = 0) {
  const { metadata = {}, spec } = structuredClone(job.spec.tfReplicaSpecs.Worker.template);
  const labels = {
    'training.kubeflow.org/job-name': job.metadata.name,
    'training.kubeflow.org/replica-type': 'worker',
  };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: `${job.metadata.name}-worker-${index}`,
      namespace: job.metadata.namespace,
      labels: { ...metadata.labels, ...labels },
      ...(metadata.annotations && { annotations: metadata.annotations }),
      ownerReferences: [ownerReference(job)],
    },
    spec: { ...spec, restartPolicy: 'Never' },
  };
}

export const RUNNING = { conditions: [{ type: 'Running', status: 'True' }] };
