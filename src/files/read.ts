import { statSync } from 'node:fs';
import { reasonOf } from '../base/errors.ts';
import { decodeText, encodeText } from '../base/text/encoding.ts';
import { type HasStdin, readBytesOrDump, readInput } from './bytes.ts';
import { DumpedLogs } from './dumped-logs.ts';
import { headOf, readFolder } from './folder.ts';
import type { InputFile } from './input-file.ts';
import { SplitProblem } from './json-splitter.ts';
import { chartOf, markPatches } from './projects.ts';
import { type FileProblem, SourceFile } from './source-file.ts';

export const STDIN_NAME = '<stdin>';

export { type HasStdin, readInput };

export interface Gzipped {
  name: string;
  bytes: Buffer;
}

export const isGzipped = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

export interface ReadFiles<File extends InputFile = SourceFile> {
  /** It may be a snapshot. For a command that takes none, it is among the problems. */
  gzipped?: Gzipped;
  files: File[];
  problems: FileProblem[];
  logs: DumpedLogs;
}

/** Reads what `-f` names: files, directories, or `-`. One unreadable input does not stop the rest. */
export const readFiles = (inputs: readonly string[], host?: HasStdin, recursive = false): Promise<ReadFiles> =>
  readEach<never>(inputs, recursive, (input) => readInput(input, host));

/** As `readFiles`, for a command that only reports, and so can do without the text of a large JSON List. */
export const readFilesAndDumps = (
  inputs: readonly string[],
  host?: HasStdin,
  recursive = false,
): Promise<ReadFiles<InputFile>> => readEach(inputs, recursive, (input, name) => readBytesOrDump(input, name, host));

async function readEach<Dump extends InputFile>(
  inputs: readonly string[],
  recursive: boolean,
  read: (input: string, name: string) => Promise<Buffer | Dump>,
): Promise<ReadFiles<SourceFile | Dump>> {
  const result: ReadFiles<SourceFile | Dump> = { files: [], problems: [], logs: new DumpedLogs() };
  const [seen, named] = [new Set<string>(), new Set(inputs)];
  const pending = inputs.toReversed();
  for (let input = pending.pop(); input !== undefined; input = pending.pop()) {
    if (seen.has(input)) continue;
    seen.add(input);
    const name = input === '-' ? STDIN_NAME : input;
    const isInFolder = !named.has(input);
    try {
      if (/^https?:\/\//.test(input)) throw new Error('-f does not fetch URLs; download the file, or pipe it to -f -');
      if (input !== '-' && statSync(input).isDirectory()) {
        pending.push(...manifestsIn(input, recursive, result).reverse());
        continue;
      }
      const bytes = await read(input, name);
      if (!Buffer.isBuffer(bytes)) {
        result.files.push(bytes);
        bytes.place.isInFolder = isInFolder;
        continue;
      }
      if (isGzipped(bytes)) {
        if (!isInFolder) result.gzipped ??= { name, bytes };
        throw new Error('the file is gzipped, as a snapshot is, and manifests are wanted here');
      }
      const { text, encoding } = decodeText(bytes);
      // The parser would take such a file for one line, and after a comment find nothing in it.
      if (!text.includes('\n') && /\r./.test(text) && !/^\s*[{[]/.test(text))
        throw new Error('lines end in CR alone; save the file with LF or CRLF');
      const isLossy = text.includes('\ufffd') && !encodeText(text, encoding).equals(bytes);
      const file = new SourceFile(name, text, encoding, isLossy);
      result.files.push(file);
      file.place.isInFolder = isInFolder;
      const chart = file.problems.length > 0 && input !== '-' ? chartOf(input) : undefined;
      for (const problem of file.problems) result.problems.push({ ...problem, isInFolder, chart });
    } catch (error) {
      const text = isInFolder ? headOf(input) : undefined;
      const line = error instanceof SplitProblem ? error.line : undefined;
      result.problems.push({ file: name, line, reason: reasonOf(error), isInFolder, text });
    }
  }
  markPatches(result.files.filter(({ name }) => name !== STDIN_NAME));
  // A file that is both named and in a folder has been read.
  return { ...result, problems: result.problems.filter((one) => !(one.hasOtherExtension && named.has(one.file))) };
}

/** The folder's manifests. What else it holds is added to `result`. */
function manifestsIn(directory: string, recursive: boolean, result: ReadFiles<InputFile>): string[] {
  const { manifests, others } = readFolder(directory, recursive, result.logs);
  result.problems = result.problems.concat(others);
  if (manifests.length === 0) {
    throw new Error(
      `the directory has no .yaml, .yml or .json file${recursive ? '' : '; add -R to look in its subdirectories'}`,
    );
  }
  return manifests;
}
