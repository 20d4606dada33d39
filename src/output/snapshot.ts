import { count, listed } from '../base/text/phrases.ts';
import { shellCommand } from '../base/text/shell.ts';
import type { StoredHeader } from '../files/snapshot-format.ts';
import { describeRef, kindOf, namespaceOf } from '../kube/metadata.ts';
import type { TakenSnapshot } from '../services/take-snapshot.ts';
import type { RedactedPlace } from '../sources/snapshot/redact.ts';
import { paragraph } from './layout.ts';
import type { Style } from './style.ts';

const PLACE_NOUNS: [RedactedPlace, string][] = [
  ['env', 'env value'],
  ['arguments', 'argument'],
  ['annotations', 'annotation'],
  ['other', 'other field'],
  ['logs', 'log line'],
];

/** `tfjob/train in namespace team-a, taken at 2026-01-31T12:00:00Z`. */
export function snapshotScope({ selection: { words, kinds, selector }, namespace, time }: StoredHeader): string {
  const chosen = [...words, ...kinds.flatMap((kind) => ['--kind', kind]), ...(selector ? ['-l', selector] : [])];
  const where = namespace === null ? 'all namespaces' : `namespace ${namespace}`;
  return `${chosen.length > 0 ? `${chosen.join(' ')} in ` : ''}${where}, taken at ${time.replace(/\.\d+Z$/, 'Z')}`;
}

const sizeOf = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;

export function snapshotReport(
  taken: TakenSnapshot,
  file: { path: string; bytes: number; replaces: boolean },
  style: Style,
): string[] {
  const { header, objects, answers, logs } = taken.snapshot;
  const all = [...objects, ...answers.flatMap(({ items, value }) => (value ? [value] : items))];
  const namespaces = [...new Set(all.flatMap((object) => namespaceOf(object) ?? []))].sort();
  const others = namespaces.filter((namespace) => header.namespace !== null && namespace !== header.namespace);
  const kinds = [...new Set(all.map(kindOf))].filter(Boolean).sort();
  const read = logs.filter(({ reason }) => reason === null).length;
  const places = PLACE_NOUNS.flatMap(([place, noun]) => (taken.places[place] ? count(taken.places[place], noun) : []));
  const sentences = [
    `Wrote ${file.path} (${sizeOf(file.bytes)}), a snapshot of ${snapshotScope(header)}${file.replaces ? ', over an earlier one' : ''}.`,
    `It has ${count(taken.jobs, 'job')}, ${header.hasLogs ? `the last lines of ${count(read, 'log')}` : 'no logs'}, and the objects that were read to judge them, of kind ${listed(kinds, 12)}.` +
      (others.length > 0 ? ` Some are from other namespaces: ${listed(others, 8)}.` : ''),
    header.redactedValues > 0
      ? `Redacted ${count(header.redactedValues, 'credential')}, in ${listed(places, places.length)}. No Secret's data was read.`
      : "Found no credential to redact. No Secret's data was read.",
    'A credential is told by its name or its shape, so one with neither stays in the file.' +
      (read > 0 ? ' Redacting logs is best effort; --no-logs leaves them out.' : ''),
  ];
  return [
    ...sentences.flatMap((sentence) => paragraph(sentence, '', style)),
    'Read it, with no cluster:',
    `  ${shellCommand(['kubectl', 'mljob', 'doctor', '-f', file.path])}`,
  ];
}

export function changedFindingsNotice({ changedFindings }: TakenSnapshot, style: Style): string[] {
  if (changedFindings.length === 0) return [];
  const changed = new Set(changedFindings.map(({ rule, object }) => `${rule} on ${describeRef(object)}`));
  const text = `Redaction changed what doctor finds: ${listed([...changed])}. Hand over the output of doctor too.`;
  return paragraph(text, `${style.yellow('Warning:')} `, style);
}
