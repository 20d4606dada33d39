import { clusterFlags, suggestCommand, type Inventory } from '../inventory/inventory.ts';
import type { Job } from '../inventory/job.ts';
import { jobArguments } from '../inventory/selection.ts';
import { stringifyJson } from '../json/lossless.ts';
import { toPointer } from '../json/path.ts';
import type { FixOption } from './rule.ts';

/** The `--set` flag that picks this option. */
export function setFlag({ path, value }: FixOption): string[] {
  return ['--set', `${toPointer(path)}=${stringifyJson(value)}`];
}

/** A command that changes this job: in its file if it is a manifest, else in the cluster. */
export function repairCommand(job: Job, inventory: Inventory, verb: string, ...flags: string[]): string {
  const file = job.stored ? undefined : job.origin?.position([]).file;
  if (file !== undefined)
    return suggestCommand({ sourceFlags: [] }, verb, '-f', file === '<stdin>' ? 'FILE' : file, ...flags);
  return suggestCommand(clusterFlags(inventory), verb, ...jobArguments(job.ref), ...flags);
}
