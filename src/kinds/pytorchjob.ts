import type { JobKind, OperatorProfile } from './kind.ts';
import { KUBEFLOW, kubeflowType, POLICY_FIELDS, trainingOperator, trainingOperator13 } from './kubeflow.ts';

const current = trainingOperator({
  replicaSpecs: 'pytorchReplicaSpecs',
  defaultRestartPolicy: 'OnFailure',
  spec: { elasticPolicy: 'ElasticPolicy', nprocPerNode: 'string' },
  structs: {
    ElasticPolicy: {
      minReplicas: 'int32',
      maxReplicas: 'int32',
      rdzvBackend: 'string',
      rdzvPort: 'int32',
      rdzvHost: 'string',
      rdzvId: 'string',
      rdzvConf: '[]RendezvousSetting',
      standalone: 'bool',
      nProcPerNode: 'int32',
      maxRestarts: 'int32',
      metrics: '[]MetricSpec',
    },
    RendezvousSetting: { key: 'string', value: 'string' },
  },
});

const standalone: OperatorProfile = {
  ...current,
  operator: 'pytorch-operator',
  type: kubeflowType({ Spec: { ...POLICY_FIELDS, pytorchReplicaSpecs: 'map[]ReplicaSpec' } }),
  decoding: 'object',
  kubernetesTypes: { oldest: 11, newest: 16 },
  labels: { job: 'pytorch-job-name', role: 'pytorch-replica-type' },
  program: /pytorch-operator/,
  invalidSpecReason: /InvalidPyTorchJobSpec$/,
};

export const pyTorchJob: JobKind = {
  kind: 'PyTorchJob',
  group: KUBEFLOW,
  plural: 'pytorchjobs',
  profiles: [current, trainingOperator13(current), standalone],
};
