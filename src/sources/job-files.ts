// Which of the files matter. A repository holds charts, patches and other programs' YAML beside its jobs.
import { groupBy, uniqueBy } from '../base/collections.ts';
import { memoizeText } from '../base/memoize.ts';
import { closestWord } from '../base/text/closest.ts';
import { shellCommand } from '../base/text/shell.ts';
import type { FileObject, FileProblem, InputFile } from '../files/input-file.ts';
import { type TemplateLanguage, templateLanguageOf } from '../files/template-language.ts';
import type { Skipped } from '../inventory/evidence.ts';
import type { JobKind } from '../kinds/kind.ts';
import { KindRegistry, KINDS } from '../kinds/registry.ts';
import { groupOf, kindOf, uidOf } from '../kube/metadata.ts';

export interface JobFiles {
  objects: FileObject[];
  skipped: Skipped[];
  /** The problems that keep the run from passing. */
  failures: FileProblem[];
  filesWithoutJobs: number;
}

const registry = new KindRegistry();
const isJob = ({ value }: FileObject): boolean => registry.ofObject(value) !== undefined;
const shellQuote = (word: string): string => shellCommand([word]);
const CHECK_STDIN = 'kubectl mljob doctor -f -';

export const placeOf = ({ file, line }: FileProblem): string => (line === undefined ? file : `${file}:${line}`);

export function sortFiles(files: readonly InputFile[], problems: readonly FileProblem[]): JobFiles {
  const patches = files.filter(({ place }) => place.patchOf !== undefined);
  const objects = files.flatMap((file) => (file.place.patchOf === undefined ? file.objects : []));
  const relevant = problems.filter((problem) => !problem.isInFolder || mayHoldJob(problem));
  const byCause = groupBy(relevant, (problem) =>
    problem.hasOtherExtension ? 'extension' : languageOf(problem) ? 'template' : 'broken',
  );
  const [unread = [], templates = [], broken = []] = (['extension', 'template', 'broken'] as const).map((cause) =>
    byCause.get(cause),
  );
  const notes = [
    ...broken,
    ...uniqueBy(templates, ({ file, chart }) => chart ?? file).map(unrendered),
    ...unread.map(otherExtension),
    ...patches.filter((file) => file.objects.some(isJob)).map(patchNote),
    ...objects.flatMap((object) => untyped(object) ?? misnamedKind(object) ?? overwrittenKind(object) ?? []),
  ];
  const ofInterest = new Set([...relevant, ...notes].map(({ file }) => file));
  for (const object of objects) if (uidOf(object.value) || isJob(object)) ofInterest.add(object.file.name);
  const inFolders = new Set([
    ...files.flatMap(({ name, place }) => (place.isInFolder ? name : [])),
    ...problems.flatMap(({ file, isInFolder, hasOtherExtension }) => (isInFolder && !hasOtherExtension ? file : [])),
  ]);
  // With nothing else to check, passing would say that the jobs are sound.
  const unchecked = objects.some(isJob) ? templates.filter(({ isInFolder }) => !isInFolder) : [...templates, ...unread];
  return {
    objects,
    skipped: notes.map((note) => ({ what: placeOf(note), reason: note.reason })),
    failures: [...broken, ...unchecked.map((one) => (one.hasOtherExtension ? otherExtension(one) : unrendered(one)))],
    filesWithoutJobs: [...inFolders].filter((name) => !ofInterest.has(name)).length,
  };
}

/** The kinds of job that a text names, though it does not parse. */
function kindsIn(text: string, pattern = /(?:^|[{,])[ \t]*["']?kind["']?[ \t]*:[ \t]*["']?(\w+)/gm): JobKind[] {
  const lines = text.replaceAll('\r', '\n');
  // A deeper `kind` refers to a job, as in a CRD or an owner reference.
  const words = [...lines.matchAll(pattern)].filter(([whole]) => !/^[ \t]{3,}kind/.test(whole));
  return KINDS.filter(({ kind }) => words.some(([, word]) => word === kind));
}

/** A damaged dump matters too: without its pods, a job would be misjudged. */
function mayHoldJob(problem: FileProblem): boolean {
  const { text, hasOtherExtension } = problem;
  if (text === undefined || kindsIn(text).length > 0) return true;
  if (hasOtherExtension || languageOf(problem) || !text.includes('apiVersion')) return false;
  const isDump = /^items:|^\s*uid:|"(items|uid)"\s*:/m.test(text);
  // It may be a kind that the user names with --kind.
  const isCustomWorkload = /^apiVersion: *\S+\.\S+(?<!k8s\.io)\//m.test(text) && /^\s+containers:/m.test(text);
  return isDump || isCustomWorkload;
}

function languageOf({ text = '', lineText }: FileProblem): TemplateLanguage | undefined {
  if (lineText === undefined) return undefined;
  const hasOwnBraces = kindsIn(text).some(({ profiles }) => profiles[0].decoding.placeholder?.test('{{name}}'));
  return templateLanguageOf(text, lineText, hasOwnBraces);
}

const RENDERERS: Record<TemplateLanguage, { name: string; command?: (file: string) => string }> = {
  go: { name: 'a Helm or Go', command: () => 'helm template CHART' },
  jinja: { name: 'a Jinja', command: (file) => `jinja2 ${file} VALUES` },
  terraform: { name: 'a Terraform' },
  erb: { name: 'an ERB', command: (file) => `erb ${file}` },
  shell: { name: 'an envsubst', command: (file) => `envsubst < ${file}` },
};

function unrendered(problem: FileProblem): FileProblem {
  const { file, line, chart } = problem;
  if (chart !== undefined) {
    const reason = `the chart has jobs in unrendered Helm templates; render them with \`helm template ${shellQuote(chart)} | ${CHECK_STDIN}\``;
    return { file: problem.isInFolder ? chart : file, reason };
  }
  const { name, command } = RENDERERS[languageOf(problem) ?? 'go'];
  const path = file.startsWith('<') ? 'FILE' : shellQuote(file);
  const how = command
    ? `with \`${command(path)} | ${CHECK_STDIN}\``
    : `first, and pipe the result to \`${CHECK_STDIN}\``;
  return { file, line, reason: `${name} template that is unrendered; render it ${how}` };
}

const otherExtension = ({ file, reason }: FileProblem): FileProblem => ({
  file,
  reason: `it looks like a job, but ${reason}; name it with -f to check it`,
});

const patchNote = ({ name, place: { patchOf = '.' } }: InputFile): FileProblem => ({
  file: name,
  reason: `a kustomize patch is not a whole job; check the result with \`kubectl kustomize ${shellQuote(patchOf)} | ${CHECK_STDIN}\``,
});

function untyped(object: FileObject): FileProblem | undefined {
  const { value, file } = object;
  if (kindOf(value) && typeof value.apiVersion === 'string') return undefined;
  const isMeantAsJob = KINDS.some(({ kind, group }) => kind === kindOf(value) || group === groupOf(value));
  if (file.place.isInFolder && !isMeantAsJob) return undefined;
  return { ...object.position([]), reason: 'the object needs both an apiVersion and a kind' };
}

const kindMeantBy = memoizeText((groupAndKind) => {
  const [group = '', ...kind] = groupAndKind.normalize('NFKC').split('/');
  const word = kind.join('').toLowerCase().replace(/\W|s$/g, '');
  return KINDS.find(
    (known) => word === known.kind.toLowerCase() && (group === '' || closestWord(group, [known.group])),
  );
});

/** Other objects are passed over in silence, but one that was meant to be a job must not be. */
function misnamedKind(object: FileObject): FileProblem | undefined {
  const meant = isJob(object) ? undefined : kindMeantBy(`${groupOf(object.value)}/${kindOf(object.value)}`);
  return meant && { ...object.position([]), reason: `did you mean kind ${meant.kind} of ${meant.group}?` };
}

/** Without a `---` between them, a later object's keys replace a job's. */
function overwrittenKind(object: FileObject): FileProblem | undefined {
  if (uidOf(object.value) || isJob(object)) return undefined;
  const text = object.file.textOf(object.span);
  const lost = kindsIn(text, /^kind: *["']?(\w+)/gm).find(({ kind }) => kind !== kindOf(object.value));
  return (
    lost && {
      ...object.position(['kind']),
      reason: `this ${kindOf(object.value)} replaces the ${lost.kind} above it; put a line with --- between them`,
    }
  );
}
