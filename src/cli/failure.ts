import { EXIT, reasonOf, UserError } from '../errors.ts';
import { printable } from '../text/printable.ts';
import type { Terminal } from './terminal.ts';

/** Prints an error without a stack trace, and gives its exit status. */
export function reportFailure(error: unknown, terminal: Terminal): number {
  const label = terminal.noticeStyle.red('error:');
  if (error instanceof UserError) {
    terminal.notice([`${label} ${printable(error.message)}`, ...error.advice.map((line) => `  ${printable(line)}`)]);
    return error.exitCode;
  }
  const stack = terminal.env.MLJOB_DEBUG && error instanceof Error ? error.stack?.split('\n') : undefined;
  terminal.notice([
    `${label} kubectl mljob failed unexpectedly: ${printable(reasonOf(error))}`,
    ...(stack?.map(printable) ?? ['  This is a bug. Please report it, with the output of a run with MLJOB_DEBUG=1.']),
  ]);
  return EXIT.couldNotRun;
}
