// Files within the limits of size that hold as many values, documents or faults as will fit.
const MEGABYTE = 1e6;
const filled = (unit, bytes) => unit.repeat(bytes / unit.length);
const numbered = (make, bytes) =>
  Array.from({ length: bytes / make(1e6).length }, (_, index) => make(1e6 + index)).join('');

const YAML_JOB = `apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: train}
spec:
  tfReplicaSpecs:
    Worker:
      template:
        spec:
          containers:
          - name: tensorflow
            image: example.com/train:1
            args:`;
const jsonJob = (args) =>
  `{"apiVersion":"kubeflow.org/v1","kind":"TFJob","metadata":{"name":"train"},"spec":{"tfReplicaSpecs":{"Worker":{"template":{"spec":{"containers":[{"name":"tensorflow","image":"example.com/train:1","args":[${args}1]}]}}}}}}`;
const ALIASES = `a: &a [${'{},'.repeat(600)}]\nb: [${'*a,'.repeat(600)}]\n---\n`;

/** Just within the limit of values, where the files that get an answer cost the most. */
export const DENSE_BYTES = 4 * MEGABYTE;

/** Each gives a text of about so many bytes. */
export const DENSE = {
  'flow list': (bytes) => `${YAML_JOB} [${filled('a,', bytes)}a]\n`,
  'flow list of words': (bytes) => `${YAML_JOB} [${filled('argument, ', bytes)}a]\n`,
  'flow map': (bytes) => `${YAML_JOB} {${numbered((key) => `${key}: a,`, bytes)}}\n`,
  'block list': (bytes) => `apiVersion: v1\nkind: ConfigMap\nargs:\n${filled('- a\n', bytes)}`,
  'blank lines': (bytes) => `${YAML_JOB}${filled('\n', bytes)}`,
  'syntax errors': (bytes) => `${YAML_JOB} [${filled(',', bytes)}]\n`,
  'tiny documents': (bytes) => filled('a: 1\n---\n', bytes),
  'dense documents': (bytes) => filled(`a: [${'{},'.repeat(30_000)}]\n---\n`, bytes),
  aliases: (bytes) => filled(ALIASES, bytes),
  'YAML items': (bytes) => `kind: List\nitems:\n${filled('- {}\n', bytes)}`,
  'JSON list': (bytes) => jsonJob(filled('"a",', bytes)),
  'JSON items': (bytes) => `{"items":[${filled('{"kind":"a"},', bytes)}{}]}`,
  'dense JSON items': (bytes) => `{"items":[${filled(`[${'{},'.repeat(100_000)}{}],`, bytes)}{}]}`,
  'tiny JSON documents': (bytes) => filled('{}', bytes),
};
