import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, probeFlag, selectionFlags } from '../src/cli/flags.ts';
import { runSnapshot } from '../src/cli/flows/snapshot.ts';

export default class Snapshot extends MljobCommand {
  static override id = 'snapshot';
  static override summary = 'Save a case in one file, for someone with no access to the cluster';
  static override usage = '[JOB...] --to FILE';
  static override description = [
    'Save all that a diagnosis reads in one gzipped file: jobs, pods, events, queues, nodes, the answers to dry-runs, the end of each log, what was forbidden, and the time. `list`, `describe`, `doctor`, `usage` and `diff-pods` read it with -f, and `logs` with --filename.',
    "No Secret's data is read, and credentials in env values, arguments, URLs, annotations and logs are redacted. They are told by their name or shape, which in logs is best effort. An existing file is replaced only if it is a snapshot.",
    'A redacted string becomes redacted-N, where N is a count, and a number another of the same range; equal values stay equal. A credential is also replaced where it is repeated without its name, unless it is under four characters, a number under six digits, or also the name of something. The redacted data is diagnosed again, with a warning if a finding has changed. --manifest cannot be used with a file in which anything was redacted.',
  ].join('\n\n');
  static override examples = [
    { description: 'Save one job, to attach to a ticket', command: 'pytorchjob/finetune --to case.jsonl.gz' },
    { description: 'Save the whole cluster, without logs', command: '-A --no-logs --to cluster.jsonl.gz' },
  ];
  static override args = jobsArg;
  static override flags = {
    to: Flags.string({ helpValue: 'FILE', description: 'The file to write' }),
    'no-logs': Flags.boolean({ description: "Leave out the logs of the jobs' pods and of operators" }),
    ...selectionFlags,
    ...probeFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runSnapshot(await this.invocation(Snapshot));
  }
}
