// GNU and BSD tar share no flags for leaving out owners and times, which would make every checksum differ.
import { gzipSync } from 'node:zlib';

const BLOCK = 512;
const octal = (number, digits) => number.toString(8).padStart(digits, '0');

function ustarHeader({ name, mode, content }) {
  const header = Buffer.alloc(BLOCK);
  header.write(name, 0, 100);
  header.write(octal(mode, 7), 100);
  header.write(octal(0, 7), 108); // owner
  header.write(octal(0, 7), 116); // group
  header.write(octal(content.length, 11), 124);
  header.write(octal(0, 11), 136); // time
  header.write(' '.repeat(8), 148); // the checksum counts itself as spaces
  header.write('0', 156); // a regular file
  header.write('ustar\u000000', 257);
  const checksum = header.reduce((sum, byte) => sum + byte);
  header.write(`${octal(checksum, 6)}\0`, 148);
  return header;
}

/** A .tar.gz of `{ name, mode, content }` files that depends on nothing else. */
export function tarball(files) {
  const padding = ({ length }) => Buffer.alloc((BLOCK - (length % BLOCK)) % BLOCK);
  const parts = files.flatMap((file) => [ustarHeader(file), file.content, padding(file.content)]);
  return gzipSync(Buffer.concat([...parts, Buffer.alloc(2 * BLOCK)]));
}
