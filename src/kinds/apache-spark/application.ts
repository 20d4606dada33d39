// The operator of the Apache Spark project. It hands each template to Spark, which builds the pod from it and sparkConf.
import type { Path } from '../../base/json/path.ts';
import { type JsonObject, listAt, objectAt, stringAt } from '../../base/json/value.ts';
import { resourceType } from '../../decode/types.ts';
import { withAffinityAt } from '../editing.ts';
import { type JobKind, type OperatorProfile, type Overwrite, type Role, variant } from '../kind.ts';
import { oneOf, requires } from '../shared/crd-rules.ts';
import { Composition } from '../shared/templates.ts';
import { APACHE_SPARK_STATUS } from './status.ts';

const TYPE = resourceType({
  Spec: {
    'mainClass jars pyFiles sparkRFiles files deploymentMode proxyUser': 'string',
    driverArgs: '[]string',
    sparkConf: 'map[]string',
    runtimeVersions: 'Versions',
    applicationTolerations: 'Tolerations',
    'driverSpec executorSpec': 'RoleSpec',
    configMapSpecs: '[]ConfigMapSpec',
    'driverServiceIngressList driverHttpRouteList driverGrpcRouteList': '[]Exposure',
  },
  Versions: { 'sparkVersion scalaVersion jdkVersion': 'string' },
  RoleSpec: { podTemplateSpec: 'PodTemplateSpec' },
  ConfigMapSpec: { name: 'string', 'labels annotations data': 'map[]string' },
  Exposure: { serviceMetadata: 'ObjectMeta', serviceSpec: 'ServiceSpec', '*': 'open' },
  Tolerations: {
    restartConfig: 'Restarts',
    applicationTimeoutConfig: 'Timeouts',
    instanceConfig: 'Instances',
    resourceRetainPolicy: 'string',
    'resourceRetainDurationMillis ttlAfterStopMillis': 'int64',
  },
  Restarts: {
    restartPolicy: 'string',
    'maxRestartAttempts maxRestartOnFailure maxRestartOnSchedulingFailure restartCounterResetMillis': 'int64',
    'restartBackoffMillis restartBackoffMillisForFailure restartBackoffMillisForSchedulingFailure': 'int64',
  },
  Timeouts: {
    'driverStartTimeoutMillis driverReadyTimeoutMillis executorStartTimeoutMillis': 'int64',
    'forceTerminationGracePeriodMillis terminationRequeuePeriodMillis': 'int64',
  },
  Instances: { 'initExecutors minExecutors maxExecutors': 'int32' },
  Status: { '*': 'open' },
});

const confPath = (key: string): Path => ['spec', 'sparkConf', `spark.${key}`];
const conf = (job: JsonObject, key: string): string | undefined => stringAt(job, ...confPath(key));
const countIn = (text: string | undefined): number | undefined =>
  /^\d{1,9}$/.test(text ?? '') ? Number(text) : undefined;
const templatePath = (role: string): Path => ['spec', `${role}Spec`, 'podTemplateSpec'];

/** https://spark.apache.org/docs/latest/running-on-kubernetes.html#pod-template-properties */
function compose(job: JsonObject, role: string): Composition {
  const pod = new Composition(job);
  pod.merge([], templatePath(role));
  const names = listAt(pod.template, 'spec', 'containers').map((container) => stringAt(container, 'name'));
  const index = Math.max(0, names.indexOf(conf(job, `kubernetes.${role}.podTemplateContainerName`) ?? ''));
  const container = names.length === 0 ? pod.container(`spark-kubernetes-${role}`) : ['spec', 'containers', index];
  const image = [...container, 'image'];
  pod.put(image, confPath(`kubernetes.${role}.container.image`), confPath('kubernetes.container.image'));
  const version = stringAt(job, 'spec', 'runtimeVersions', 'sparkVersion') ?? '';
  pod.set(
    image,
    stringAt(pod.template, ...image)?.replaceAll('{{SPARK_VERSION}}', () => version),
  );
  pod.put(['spec', 'serviceAccountName'], confPath(`kubernetes.authenticate.${role}.serviceAccountName`));
  return pod;
}

function roles(job: JsonObject): Role[] {
  const instances = countIn(conf(job, 'executor.instances'));
  // A server, or a driver with another master, has no executors. Only a count that is written shows that there are any.
  const isFixed =
    instances !== undefined &&
    conf(job, 'dynamicAllocation.enabled') !== 'true' &&
    (conf(job, 'master') ?? 'k8s').startsWith('k8s');
  const counts = {
    driver: { replicas: 1 },
    executor: isFixed ? { replicas: instances, minReplicas: 1 } : { replicas: 0, onDemand: true },
  };
  return Object.entries(counts).map(([name, count]) => ({
    ...{ name, template: templatePath(name), composed: compose(job, name), partial: true },
    ...count,
    gpusPerPod: countIn(conf(job, `${name}.resource.gpu.amount`)),
  }));
}

const setBySpark = (path: Path, instead: string): Overwrite => ({
  path,
  explains: ({ actual }) => actual !== undefined,
  does: 'has Spark build the pod, and Spark sets this field itself',
  instead,
});

const operator: OperatorProfile = {
  operator: 'the Apache Spark operator',
  version: 'v1',
  decoding: {
    type: TYPE,
    crdRules: {
      Spec: requires('runtimeVersions'),
      Versions: requires('sparkVersion'),
      'Spec.deploymentMode': oneOf('ClientMode ClusterMode'),
      'Tolerations.resourceRetainPolicy': oneOf('Always Never OnFailure'),
      'Restarts.restartPolicy': oneOf('Always Never OnFailure OnInfrastructureFailure'),
    },
    placeholder: /\{\{(SPARK_VERSION|\w+_ID)\}\}/,
    // It is written in Java, and takes whatever its CRD does. A value that Go rejects fails when the pod is created.
    scope: 'object',
    kubernetesTypes: { oldest: 30, newest: 36 },
  },
  detection: {
    labels: { job: 'spark.operator/spark-app-name', role: 'spark-role' },
    imagePattern: /spark-kubernetes-operator/,
  },
  pods: {
    workloads: [],
    creates: ['Service', 'ConfigMap', 'Ingress', 'NetworkPolicy'],
    roles,
    peers: () => ({ needs: 'leader', leaders: ['driver'] }),
    overwrites: [
      setBySpark(['spec', 'restartPolicy'], 'Set spec.applicationTolerations.restartConfig instead.'),
      setBySpark(['spec', 'containers', '*', 'args'], 'Set spec.driverArgs instead.'),
      setBySpark(['spec', 'containers', '*', 'imagePullPolicy'], 'Set spark.kubernetes.container.image.pullPolicy.'),
      setBySpark(['spec', 'containers', '*', 'resources'], "Set the role's cores and memory in sparkConf."),
      {
        path: ['spec'],
        explains: ({ job, actual }) => Object.values(objectAt(job, 'spec', 'sparkConf')).includes(actual ?? null),
        does: 'lets sparkConf override the template',
        instead: 'Set the value in one place.',
      },
    ],
  },
  status: APACHE_SPARK_STATUS,
  editing: {
    templates: 'ignored',
    fields: { '/spec/sparkConf': 'ignored', '/spec/driverArgs': 'ignored' },
    withAffinity: (job, change) =>
      withAffinityAt(
        job,
        ['driver', 'executor'].map((role) => [...templatePath(role), 'spec', 'affinity']),
        change,
      ),
    finalizerStopsPods: true,
  },
};

export const apacheSparkApplication: JobKind = {
  kind: 'SparkApplication',
  group: 'spark.apache.org',
  plural: 'sparkapplications',
  shortNames: ['sparkapp'],
  yieldsName: true,
  profiles: [operator, variant(operator, { version: 'v1beta1' })],
};
