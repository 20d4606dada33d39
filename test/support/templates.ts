import fc from 'fast-check';

const word = fc.stringMatching(/^[a-z]{3,8}$/);
const small = fc.integer({ min: 1, max: 60 });
const one = (value) => fc.constant(value);
const list = (...items) => fc.tuple(...items);
const all = (fields) => fc.record(fields, { noNullPrototype: true });
const some = (fields, ...requiredKeys) => fc.record(fields, { requiredKeys, noNullPrototype: true });
/** At least one field, so that the struct itself means something. */
const someOf = (fields) => some(fields).filter((value) => Object.keys(value).length > 0);

const expression = all({ key: word, operator: one('In'), values: one(['a', 'b']) });
const handler = fc.oneof(
  all({ exec: all({ command: list(word) }) }),
  all({
    httpGet: some(
      { port: fc.oneof(small, one('metrics')), path: one('/up'), httpHeaders: list(all({ name: word, value: word })) },
      'port',
    ),
  }),
);
const probe = fc
  .tuple(
    fc.oneof(handler, all({ grpc: all({ port: small }) }), all({ tcpSocket: all({ port: small }) })),
    some({ periodSeconds: small, failureThreshold: small }),
  )
  .map(([how, when]) => ({ ...how, ...when }));

const container = (name, extra = {}) =>
  some(
    {
      name: one(name),
      image: one('example.com/trainer:1.0'),
      command: list(word),
      args: list(word, word),
      workingDir: one('/app'),
      env: list(
        all({ name: one('A'), value: word }),
        all({
          name: one('B'),
          valueFrom: fc.oneof(
            one({ fieldRef: { fieldPath: 'metadata.name' } }),
            one({ resourceFieldRef: { resource: 'limits.cpu', divisor: 0.001 } }),
            all({ secretKeyRef: all({ name: word, key: word }) }),
          ),
        }),
      ),
      envFrom: list(
        all({ configMapRef: all({ name: word }) }),
        some({ secretRef: all({ name: word }), prefix: one('S_') }, 'secretRef'),
      ),
      ports: one([
        { containerPort: 53, protocol: 'UDP', name: `${name}-u` },
        { containerPort: 53, name: `${name}-t` },
      ]),
      resources: all({
        limits: someOf({
          cpu: fc.constantFrom(0.5, '2000m', '1.0005', 3),
          memory: fc.constantFrom('1.5Gi', 2e9, '1e8', '1024Mi'),
          'nvidia.com/gpu': small,
        }),
      }),
      volumeMounts: list(
        some(
          { name: one('data'), mountPath: one('/data'), readOnly: one(true), subPathExpr: one('$(A)') },
          'name',
          'mountPath',
        ),
        one({ name: 'data', mountPath: '/again' }),
      ),
      securityContext: someOf({
        runAsUser: fc.nat(2),
        allowPrivilegeEscalation: fc.boolean(),
        capabilities: one({ add: ['IPC_LOCK', 'SYS_PTRACE'] }),
        appArmorProfile: one({ type: 'RuntimeDefault' }),
      }),
      ...extra,
    },
    'name',
    'image',
  );

const source = fc.oneof(
  one({ emptyDir: { medium: 'Memory', sizeLimit: '2048Mi' } }),
  all({ persistentVolumeClaim: all({ claimName: word }) }),
  all({
    configMap: some(
      { name: word, defaultMode: fc.constantFrom(0, 0o400), items: one([{ key: 'k', path: 'p' }]) },
      'name',
    ),
  }),
  all({ csi: all({ driver: one('store.example.com'), volumeAttributes: all({ bucket: word }) }) }),
  one({
    projected: { sources: [{ secret: { name: 'one' } }, { secret: { name: 'two' } }, { configMap: { name: 'one' } }] },
  }),
  one({
    ephemeral: {
      volumeClaimTemplate: {
        spec: { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '0.5Gi' } } },
      },
    },
  }),
);

/** Valid templates in which every field means something. */
export const meaningfulTemplate = all({
  metadata: some({ labels: all({ team: word, empty: one('') }), annotations: all({ 'example.com/note': word }) }),
  spec: some(
    {
      containers: list(
        container('main', { livenessProbe: probe, startupProbe: probe, lifecycle: all({ preStop: handler }) }),
        container('helper'),
      ),
      initContainers: list(container('fetch'), container('sidecar', { restartPolicy: one('Always') })),
      volumes: list(source.map((fields) => ({ name: 'data', ...fields }))),
      nodeSelector: all({ pool: word }),
      tolerations: one([
        { key: 'gpu', operator: 'Exists', effect: 'NoSchedule' },
        { key: 'gpu', value: 'a', effect: 'NoExecute', tolerationSeconds: 0 },
      ]),
      affinity: someOf({
        nodeAffinity: all({
          requiredDuringSchedulingIgnoredDuringExecution: all({
            nodeSelectorTerms: list(all({ matchExpressions: list(expression) })),
          }),
        }),
        podAntiAffinity: one({
          requiredDuringSchedulingIgnoredDuringExecution: [
            {
              topologyKey: 'zone',
              namespaceSelector: {},
              matchLabelKeys: ['team'],
              labelSelector: { matchLabels: { a: 'b' } },
            },
          ],
        }),
      }),
      topologySpreadConstraints: list(
        all({ maxSkew: small, topologyKey: one('zone'), whenUnsatisfiable: one('ScheduleAnyway') }),
      ),
      securityContext: someOf({
        fsGroup: fc.nat(2),
        runAsNonRoot: fc.boolean(),
        supplementalGroups: one([5, 6]),
        sysctls: one([{ name: 'net.ipv4.tcp_syncookies', value: '1' }]),
      }),
      dnsConfig: someOf({ searches: list(word), options: one([{ name: 'ndots', value: '2' }]) }),
      hostAliases: one([{ ip: '127.0.0.2', hostnames: ['a', 'b'] }]),
      imagePullSecrets: list(all({ name: word })),
      readinessGates: one([{ conditionType: 'example.com/ready' }]),
      automountServiceAccountToken: fc.boolean(),
      enableServiceLinks: one(false),
      shareProcessNamespace: one(true),
      terminationGracePeriodSeconds: fc.nat(2),
      activeDeadlineSeconds: small,
      os: one({ name: 'linux' }),
      hostname: word,
    },
    'containers',
    'volumes',
  ),
});

/** Empty values, which the server drops or replaces with defaults. */
export const emptyValues = all({
  pod: some({
    hostNetwork: one(false),
    hostPID: one(null),
    dnsPolicy: one(''),
    schedulerName: one(''),
    resourceClaims: one([]),
    overhead: one(null),
    serviceAccount: one(''),
  }),
  container: some({
    tty: one(false),
    imagePullPolicy: one(''),
    volumeDevices: one([]),
    readinessProbe: one({ tcpSocket: { port: 1 }, timeoutSeconds: 0 }),
  }),
});
