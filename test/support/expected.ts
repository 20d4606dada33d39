// What real operators were observed to do with the recorded jobs.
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
