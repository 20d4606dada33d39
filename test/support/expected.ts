// What real operators were observed to do with the recorded jobs.
import { fromPointer } from '../../src/base/json/path.ts';
import { at } from '../../src/base/json/value.ts';

const ENV_VALUE = 'template/spec/containers/0/env/0/value';

export const POISONS = [
  {
    name: 'poison-mpi-v0.2.2',
    job: 'bad-env',
    path: `/spec/mpiReplicaSpecs/Launcher/${ENV_VALUE}`,
    scope: 'operator',
    stalled: ['after'],
  },
  {
    name: 'poison-tf-v0.1.0',
    job: 'bad-args',
    path: '/spec/replicaSpecs/0/template/spec/containers/0/args/1',
    scope: 'operator',
    stalled: ['after'],
  },
  { name: 'poison-tf-v0.3.0', job: 'bad', path: `/spec/tfReplicaSpecs/Worker/${ENV_VALUE}`, scope: 'job', stalled: [] },
  { name: 'poison-tf-v1.1.0', job: 'bad', path: `/spec/tfReplicaSpecs/Worker/${ENV_VALUE}`, scope: 'job', stalled: [] },
];

export const CONTROLS = ['control-mpi-v0.2.2', 'control-tf-v0.3.0', 'control-tf-v1.1.0'];

const FROM_1_16 = [
  'containers/0/startupProbe',
  'topologySpreadConstraints',
  'volumes/2/ephemeral',
  'securityContext/seccompProfile',
  'securityContext/fsGroupChangePolicy',
  'os',
  'setHostnameAsFQDN',
  'schedulingGates',
  'initContainers/0/restartPolicy',
];
const FROM_1_14 = [...FROM_1_16, 'containers/0/volumeMounts/0/subPathExpr', 'volumes/1/csi'];
const FROM_1_10 = [
  ...FROM_1_14,
  'shareProcessNamespace',
  'runtimeClassName',
  'enableServiceLinks',
  'readinessGates',
  'securityContext/runAsGroup',
  'securityContext/sysctls',
];

const MASTER = { role: 'Master', template: '/spec/tfReplicaSpecs/Master/template' };
const mpi = (role) => ({
  name: 'dropped-mpi-v0.2.2',
  role,
  template: `/spec/mpiReplicaSpecs/${role}/template`,
  lostAt: 'workload',
  fields: FROM_1_14,
});

export const LOSSES = [
  mpi('Launcher'),
  mpi('Worker'),
  { name: 'dropped-tf-v0.3.0', ...MASTER, lostAt: 'stored', fields: FROM_1_10 },
  { name: 'dropped-tf-v0.3.0-applied', ...MASTER, lostAt: 'stored', fields: FROM_1_10 },
  { name: 'dropped-tf-v1.1.0', ...MASTER, lostAt: 'pod', fields: FROM_1_16 },
];

const shadowed = (job, ...names) => names.map((name) => `${job} ${name}`);

/** Current controllers with healthy jobs. `faults` are the env vars that were planted for the operator to override. */
export const HEALTHY = [
  { name: 'training-operator-v1.9.4', jobs: 7, faults: shadowed('torch', 'PYTHONUNBUFFERED', 'PYTHONUNBUFFERED') },
  { name: 'mpi-operator-v0.8.0', jobs: 2, faults: [] },
  { name: 'trainer-v2.3.0', jobs: 4, faults: [] },
  { name: 'jobset-v0.12.0', jobs: 2, faults: [] },
  {
    name: 'kuberay-v1.7.0',
    jobs: 7,
    faults: [
      ...shadowed('rich', 'FQ_RAY_IP', 'RAY_CLUSTER_NAME', 'RAY_IP'),
      ...shadowed('submitted', 'PYTHONUNBUFFERED'),
    ],
  },
  { name: 'volcano-v1.15.1', jobs: 6, faults: [...shadowed('pytorch', 'RANK'), ...shadowed('rich', 'VC_TASK_INDEX')] },
  { name: 'notebooks-v1.11.0', jobs: 5, faults: [] },
  { name: 'argo-workflows-v4.1.2', jobs: 7, faults: [] },
  { name: 'katib-v0.19.0', jobs: 5, faults: [] },
  // Its pod webhook does it, so replayed pods lack this fault.
  { name: 'lws-v0.10.0', jobs: 2, faults: shadowed('uniform', 'LWS_GROUP_SIZE'), replayedFaults: [] },
].map((entry) => ({ ...entry, name: `healthy-${entry.name}` }));

/** `job VARIABLE` for each finding or difference about an env var, and `job pointer` for any other. */
export function faultsIn(entries, objects) {
  const label = ({ object, path }) => {
    const job = objects.find(({ kind, metadata }) => kind === object.kind && metadata.name === object.name);
    const variable = /^.*\/env\/\d+/.exec(path)?.[0];
    return `${object.name} ${variable ? at(job, ...fromPointer(variable, job), 'name') : path}`;
  };
  return entries.map(label).sort();
}
