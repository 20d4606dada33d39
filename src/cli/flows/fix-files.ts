import { groupBy } from '../../base/collections.ts';
import { EXIT, UserError } from '../../base/errors.ts';
import type { Edit } from '../../base/json/changes.ts';
import { toPointer } from '../../base/json/path.ts';
import type { JsonObject } from '../../base/json/value.ts';
import { memoize } from '../../base/memoize.ts';
import { encodeText } from '../../base/text/encoding.ts';
import { printable } from '../../base/text/printable.ts';
import { maskedText } from '../../files/masked-text.ts';
import { readFiles, STDIN_NAME } from '../../files/read.ts';
import { FileObject, SourceFile } from '../../files/source-file.ts';
import { buildInventory, contextOf, type Context, type Inventory, narrowedTo } from '../../inventory/inventory.ts';
import { type Job, outermostOf, withNested } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { describeRef } from '../../kube/metadata.ts';
import { fileDiff, type FileDiff } from '../../output/file-diff.ts';
import { skippedLines } from '../../output/skipped.ts';
import type { Style } from '../../output/style.ts';
import { editedFile } from '../../repair/edit-text.ts';
import { rewriteFile } from '../../repair/fix-file.ts';
import {
  fixableFindings,
  resolveEdits,
  settingFlags,
  withCredentialsHidden,
  type SetArgument,
} from '../../repair/planning/edits.ts';
import { sourceOfFiles } from '../../sources/files.ts';
import { History } from '../../store/history.ts';
import { usageError } from '../argv.ts';
import { reportFailure } from '../failure.ts';
import { askChoices, choiceLines } from '../prompt.ts';
import { queryFor, timeOfFiles } from '../session.ts';
import type { FixInvocation } from './fix-jobs.ts';

type Invocation = FixInvocation & { flags: { write?: boolean } };

/** `fix -f`: fixes manifests, and contacts nothing. */
export async function fixFiles(invocation: Invocation): Promise<number> {
  const { flags, terminal, settings } = invocation;
  if (flags.recreate) throw usageError('fix', '--recreate is for jobs in a cluster, not for -f');
  if (flags.write && flags.filename?.includes('-')) throw usageError('fix', '--write cannot change standard input');
  const { files, problems, gzipped } = await readFiles(flags.filename ?? [], terminal.host, flags.recursive);
  if (gzipped) {
    throw new UserError(`cannot fix ${gzipped.name}: it is gzipped, and a snapshot can only be read`, [
      'Nothing was changed. `kubectl mljob doctor -f` reads a snapshot, and gives the commands to run on the cluster.',
    ]);
  }
  const source = sourceOfFiles(files, problems, timeOfFiles(invocation));
  const inventory = buildInventory(source, await queryFor(invocation, undefined, source.objects));
  const context = contextOf(inventory);
  const unused = new Set(settings);

  const plans = [];
  for (const file of files) plans.push(await planFile(file, context, invocation, unused));
  const [stray] = unused;
  if (stray) {
    throw new UserError(`no job in the files has an invalid value at ${stray.pointer}`, [
      'Nothing was changed. To set any other field, name one job.',
    ]);
  }

  let status: number = source.incomplete ? EXIT.couldNotRun : EXIT.ok;
  for (const { file, edits, undecided, blocked } of plans) {
    try {
      if (edits.size > 0) applyToFile(file, editedFile(file, edits), invocation);
    } catch (error) {
      status = Math.max(status, reportFailure(error, terminal));
    }
    terminal.notice(undecided);
    if (blocked) status = Math.max(status, EXIT.problems);
  }
  if (plans.every(({ edits, undecided }) => edits.size + undecided.length === 0)) terminal.notice(['Nothing to fix.']);
  terminal.notice(skippedLines(inventory.skipped, terminal.noticeStyle));
  return status;
}

interface FilePlan {
  file: SourceFile;
  edits: Map<JsonObject, Edit[]>;
  /** The choices that are left, with their commands. */
  undecided: string[];
  /** An error is left in the file. */
  blocked: boolean;
}

const jobsByFile = memoize(({ selected }: Inventory) =>
  groupBy(selected, ({ origin }) => origin instanceof FileObject && origin.file),
);

const templatesIn = memoize(({ jobs }: Inventory) => jobs.filter(({ kind }) => kind.isTemplate));

/** What fixes a job does not depend on the other jobs, and each diagnosis would go through them all. */
function aloneIn({ inventory, evidence }: Context, job: Job): Context {
  const jobs = [...new Set([...withNested(outermostOf(job)), ...templatesIn(inventory)])];
  return { inventory: { ...narrowedTo(inventory, job), jobs }, evidence };
}

async function planFile(
  file: SourceFile,
  context: Context,
  invocation: Invocation,
  unused: Set<SetArgument>,
): Promise<FilePlan> {
  const { flags, terminal } = invocation;
  const { selected } = context.inventory;
  const plan: FilePlan = { file, edits: new Map(), undecided: [], blocked: false };

  for (const job of jobsByFile(context.inventory).get(file) ?? []) {
    const findings = await fixableFindings(job, aloneIn(context, job));
    const pointers = findings
      .flatMap(({ path, fix }) => [path ?? [], ...(fix?.options ?? []).map((option) => option.path)])
      .map(toPointer);
    let settings = invocation.settings.filter(({ pointer }) => selected.length === 1 || pointers.includes(pointer));
    for (const setting of settings) unused.delete(setting);
    if (terminal.interactive && !flags.yes && file.name !== STDIN_NAME) {
      const { open, optional } = resolveEdits(job, findings, settings);
      settings = [...settings, ...(await askChoices(job, open, optional, terminal))];
    }
    const { edits, open, optional } = resolveEdits(job, findings, settings);
    if (edits.length > 0) plan.edits.set(job.raw, edits);
    const left = [...open, ...optional];
    plan.blocked ||= left.some(({ severity }) => severity === 'error');
    if (left.length === 0) continue;
    const repeated = flags.write ? [] : withCredentialsHidden(job, findings, settings, terminal.style);
    const command = [...commandFor(job, file, invocation), ...settingFlags(repeated)];
    plan.undecided.push(
      `${printable(`${describeRef(job.ref)} in ${file.name}`)} needs a choice:`,
      ...choiceLines(left, [], command, { sourceFlags: [] }, terminal.noticeStyle),
    );
  }
  return plan;
}

function commandFor(job: Job, file: SourceFile, { flags }: Invocation): string[] {
  return [
    'fix',
    ...(file.objects.length > 1 ? jobArguments(job.ref) : []),
    '-f',
    file.name === STDIN_NAME ? '-' : file.name,
    ...(flags.write ? ['--write'] : []),
  ];
}

function applyToFile(file: SourceFile, edited: SourceFile, { flags, terminal }: Invocation): void {
  const { lines, isMasked } = diffBetween(file, edited, terminal.style);
  terminal.print(lines);
  if (!flags.write || flags['dry-run']) {
    terminal.notice([
      printable(`${file.name} was not changed${flags.write ? ' (dry run)' : '; --write applies this'}.`),
      ...(isMasked
        ? ['Credentials are masked, so this is no patch. For one that `patch` can apply, add --show-secrets.']
        : []),
    ]);
    return;
  }
  const [before, after] = [encodeText(file.text, file.encoding), encodeText(edited.text, file.encoding)];
  const { id } = rewriteFile(new History(terminal.env), file.name, before, after);
  terminal.notice([printable(`Wrote ${file.name}. To undo: kubectl mljob undo ${id}`)]);
}

export const maskedDiff = (name: string, before: string, after: string, style: Style): FileDiff =>
  diffBetween(new SourceFile(name, before), new SourceFile(name, after), style);

function diffBetween(before: SourceFile, after: SourceFile, style: Style): FileDiff {
  const mask = (file: SourceFile): string => (style.disclosure === 'all' ? file.text : maskedText(file));
  return fileDiff(
    before.name,
    { text: before.text, masked: mask(before) },
    { text: after.text, masked: mask(after) },
    style,
  );
}
