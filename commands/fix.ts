import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, manifestFlag, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { changeFlags, forceFlag, setFlag } from '../src/cli/flows/changing.ts';
import { runFix } from '../src/cli/flows/fix.ts';

export default class Fix extends MljobCommand {
  static override id = 'fix';
  static override summary = 'Patch what doctor found, in a cluster or in a file';
  static override usage = '[JOB...]';
  static override description = [
    'Fix undecodable values, misplaced keys, and findings that have an obvious patch: a mistyped queue or priority class, no /dev/shm, a GPU request without a limit, a missing toleration, too little memory, or the wrong --nnodes. Where a patch cannot help, it offers the same change as a `resubmit`. The change is previewed, tried as a server dry-run, saved in the history, and only then made.',
    'A value with one possible fix, such as true for "true", is fixed automatically. For a value with several, such as 4GB, and for any patch that is a guess, choose at the prompt or with --set. `--set POINTER#2` takes the second option without spelling its value. With -f, the manifest is fixed instead, keeping its comments, anchors and spelling.',
    'With no arguments, in a terminal, it opens the screen of `repair`.',
    "All of a spec's invalid values go in one patch, as a tightened CRD rejects half a repair, and no value is removed unless you say so. A job that was marked Failed for its spec has that condition cleared first. --all skips a job that needs a choice, would lose pods or would run again.",
    "A stored job has lost its spelling: true may have been yes, and 493 may have been 0755. --manifest supplies it. An env map becomes a list in which each variable follows those that it refers to; that is a choice if the order or a name's spelling is not known.",
    'With -f, the diff leaves credentials out of its context, so that `patch` applies it. If a changed line holds one, use --write or --show-secrets.',
  ].join('\n\n');
  static override examples = [
    { description: 'Fix one job', command: 'mpijob/allreduce -n team-a' },
    { description: 'Make every safe fix that disturbs no running job', command: '--all -A --yes' },
    { description: 'Make a choice', command: `train --set '/spec/runPolicy/cleanPodPolicy="All"'` },
    { description: 'Fix a manifest in place', command: '-f job.yaml --write' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    all: Flags.boolean({
      description: 'Fix every selected job, except where that would restart the job or clear its Failed condition',
    }),
    ...setFlag,
    recreate: Flags.boolean({
      description: 'Replace the job instead of patching it, keeping its pods where its controller and queue allow',
    }),
    ...forceFlag,
    ...manifestFlag,
    ...fileFlags,
    write: Flags.boolean({ description: 'With -f, change the file instead of printing a diff' }),
    ...changeFlags,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runFix(await this.invocation(Fix));
  }
}
