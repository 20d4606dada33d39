// From the patches and bad nodes that a rule names to a finding's fix, and the command that applies it.
import { needsCopyFor } from '../../analysis/spec/patches.ts';
import type { Edit } from '../../base/json/changes.ts';
import type { Json } from '../../base/json/value.ts';
import { Quoter } from '../../base/text/quoter.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import { outermostOf, type Job } from '../../inventory/job.ts';
import { repairCommand, setFlag } from '../report/fix-advice.ts';
import { optionArgument } from '../report/set-argument.ts';
import type { Finding, Fix } from './rule.ts';

const MAX_SPELT_EDITS = 2;
const MAX_SPELT_LENGTH = 64;

export function withRepairCommands(findings: readonly Finding[], inventory: Inventory): Finding[] {
  const jobs = new Map(inventory.jobs.map((job) => [job.ref, job]));
  return findings.map((finding) => {
    const job = jobs.get(finding.object);
    if (!job || finding.severity === 'info' || !(finding.patches ?? finding.badNodes)) return finding;
    const fix = fixOf(finding, job);
    const avoiding = [...new Set(finding.badNodes)].flatMap((node) => ['--avoid-node', node]);
    const commands = [
      ...(fix ? [commandFor(fix, job, inventory)] : []),
      ...(avoiding.length > 0 && job.stored
        ? [repairCommand(outermostOf(job), inventory, 'resubmit', ...avoiding)]
        : []),
      ...(finding.commands ?? []),
    ];
    return { ...finding, fix, commands };
  });
}

/** A job that another created would lose the change, which belongs in its parent. */
function fixOf({ patches = [] }: Finding, job: Job): Fix | undefined {
  const options = patches.flatMap(({ label, edits: [first, ...also] }) => (first ? { ...first, label, also } : []));
  const [first] = options;
  if (!first || job.parent) return undefined;
  const needsCopy = needsCopyFor(
    job,
    patches.flatMap(({ edits }) => edits),
  );
  return { safe: !needsCopy && patches.every(({ isSafe }) => isSafe), options, path: first.path, needsCopy };
}

/** Short values are spelt out, so that a guess can be seen and changed. */
export function commandFor({ safe, options, path = [], needsCopy }: Fix, job: Job, inventory: Inventory): string {
  const edits = options.slice(0, 1).flatMap((option) => [option, ...(option.also ?? [])]);
  function isSpelt({ path: place, value }: Edit<Json>): boolean {
    const quoter = Quoter.at(inventory.query.reader, job.raw, place);
    return (
      typeof value !== 'object' &&
      String(value).length <= MAX_SPELT_LENGTH &&
      !quoter.omitsValues &&
      !quoter.hides(value)
    );
  }
  const choice =
    edits.length <= MAX_SPELT_EDITS && edits.every(isSpelt)
      ? edits.flatMap((edit) => setFlag(edit))
      : ['--set', optionArgument(path, 0)];
  return repairCommand(job, inventory, needsCopy ? 'resubmit' : 'fix', ...(safe ? [] : choice));
}
