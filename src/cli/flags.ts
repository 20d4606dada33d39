import * as Flags from '@oclif/core/flags';

/** kubectl's global flags. `kubectl mljob options` lists them. */
export const connectionFlags = {
  kubeconfig: Flags.string({ helpValue: 'FILE', description: 'The kubeconfig to use' }),
  context: Flags.string({ description: 'The kubeconfig context to use' }),
  cluster: Flags.string({ description: 'The kubeconfig cluster to use' }),
  user: Flags.string({ description: 'The kubeconfig user to use' }),
  server: Flags.string({ char: 's', helpValue: 'URL', description: 'The address of the API server' }),
  'certificate-authority': Flags.string({ helpValue: 'FILE', description: 'The certificate authority to trust' }),
  'insecure-skip-tls-verify': Flags.boolean({ description: "Do not check the server's certificate" }),
  'tls-server-name': Flags.string({ description: "The name to expect in the server's certificate" }),
  'request-timeout': Flags.string({
    helpValue: 'DURATION',
    description: 'The longest that one request may take (default: give up after 70s of silence)',
  }),
  'disable-compression': Flags.boolean({ description: 'Ask for uncompressed replies' }),
  token: Flags.string({ helpValue: 'TOKEN', description: 'A bearer token' }),
  'client-certificate': Flags.string({ helpValue: 'FILE', description: 'A client certificate' }),
  'client-key': Flags.string({ helpValue: 'FILE', description: 'The key of the client certificate' }),
  username: Flags.string({ description: 'The user name for basic authentication' }),
  password: Flags.string({ helpValue: 'PASSWORD', description: 'The password for basic authentication' }),
  as: Flags.string({ description: 'The user to impersonate' }),
  'as-uid': Flags.string({ helpValue: 'UID', description: 'The uid to impersonate' }),
  'as-group': Flags.string({ multiple: true, description: 'A group to impersonate' }),
  'as-user-extra': Flags.string({ multiple: true, helpValue: 'KEY=VALUE', description: 'An extra to impersonate' }),
  'warnings-as-errors': Flags.boolean({ description: 'Exit with 1 if the server sends a warning' }),
  v: Flags.integer({ char: 'v', helpValue: 'LEVEL', description: 'Above 0, log each request, without credentials' }),
  'cache-dir': Flags.string({
    helpValue: 'DIR',
    description: 'Where to keep discovery and OpenAPI documents; "" for nowhere (default: ~/.kube/cache)',
  }),
  // Accepted so that aliases made for kubectl work; they have nothing to act on here.
  vmodule: Flags.string({ hidden: true }),
  'log-flush-frequency': Flags.string({ hidden: true }),
  'match-server-version': Flags.boolean({ hidden: true }),
  profile: Flags.string({ hidden: true }),
  'profile-output': Flags.string({ hidden: true }),
  kuberc: Flags.string({ hidden: true }),
};

export const namespaceFlag = {
  namespace: Flags.string({ char: 'n', description: "The namespace (default: the context's)" }),
};

export const selectionFlags = {
  ...namespaceFlag,
  'all-namespaces': Flags.boolean({ char: 'A', description: 'Look in every namespace' }),
  selector: Flags.string({ char: 'l', helpValue: 'LABELS', description: 'Only jobs with these labels, as in kubectl' }),
  kind: Flags.string({
    multiple: true,
    helpValue: 'KIND',
    description: 'Only jobs of this kind; any custom resource works as PLURAL.GROUP',
  }),
};

export const fileFlags = {
  filename: Flags.string({
    char: 'f',
    multiple: true,
    helpValue: 'FILE|DIR|-',
    description: 'Read manifests, dumps or a snapshot, and contact no cluster',
  }),
  recursive: Flags.boolean({ char: 'R', description: 'With -f DIR, read its subdirectories too' }),
  now: Flags.string({
    helpValue: 'TIME',
    description: 'With -f, judge a dump as of this time, as in 2026-01-31T12:00:00Z',
  }),
};

export const manifestFlag = {
  manifest: Flags.string({ multiple: true, helpValue: 'FILE', description: 'The jobs as they were written' }),
};

export const secretsFlag = {
  'show-secrets': Flags.boolean({ description: 'Do not mask values that look like credentials' }),
};

export const probeFlag = {
  'no-probe': Flags.boolean({ description: 'Send no server dry-runs, which store nothing but do call webhooks' }),
};
