import { suggestCommand, type Inventory } from '../inventory/inventory.ts';
import { kindsCalled } from '../inventory/selection.ts';
import type { JobKind } from '../kinds/kind.ts';
import { resourceId } from '../kinds/registry.ts';
import type { Finding } from '../rules/rule.ts';
import { printable } from '../text/printable.ts';

/** The shortest word that means this kind and no other. */
export function wordFor(kind: JobKind): string {
  const word = kind.kind.toLowerCase();
  return kindsCalled(word).length === 1 ? word : resourceId(kind);
}

/** One line, if a cluster has let in a job that cannot be decoded. */
export function guardAdvice(findings: readonly Finding[], { jobs, snapshot, query }: Inventory): string[] {
  const uids = new Set(findings.filter(({ category }) => category === 'undecodable').map(({ object }) => object.uid));
  const kinds = new Set(jobs.filter((job) => job.stored && uids.has(job.ref.uid)).map(({ kind }) => kind));
  // `guard` takes no files, and a dump does not say which cluster it came from.
  const source = snapshot.from === 'files' ? { sourceFlags: [] } : query;
  const commands = [...kinds].map((kind) => suggestCommand(source, 'guard', wordFor(kind), '--apply'));
  if (commands.length === 0) return [];
  return [printable(`To refuse such jobs at submission, a cluster admin can run: ${commands.join('; ')}`)];
}
