import { chooseProxy } from '../../src/cluster/proxy.ts';

test.each([
  ['https://api.example.com', '', true],
  ['https://api.example.com', '*', false],
  ['https://api.example.com', 'other.test, Example.com', false],
  ['https://example.com', '.example.com', true],
  ['https://api.example.com', '*.example.com', false],
  ['https://notexample.com', 'example.com', true],
  ['https://api.example.com:6443', 'api.example.com:443', true],
  ['https://api.example.com', 'api.example.com:443', false],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.2.7', '192.0.2.8,198.51.100.0/99', true],
  ['https://[2001:db8::1]:6443', '2001:db8::/32', false],
  ['https://localhost:6443', '', false],
  ['https://[::1]', '', false],
  ['http://api.example.com', '', false],
])('%s with no_proxy=%p: proxied is %p', (server, exempt, proxied) => {
  expect(chooseProxy(new URL(server), undefined, { https_proxy: 'proxy.test:3128', no_proxy: exempt })?.host).toBe(
    proxied ? 'proxy.test:3128' : undefined,
  );
});

test('proxy-url beats the variables', () => {
  expect(
    chooseProxy(new URL('https://localhost'), 'socks5://own.test', { HTTPS_PROXY: 'other.test', NO_PROXY: '*' }).host,
  ).toBe('own.test');
});
