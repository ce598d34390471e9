import { expect, it } from 'vitest';
import { extractLintViolations } from '../../lib/mine/lint-violations.ts';

it.each([
  ['[lint:go] cart/a.go:5:9: error is not wrapped (wrapcheck)', { rule: 'wrapcheck', path: 'cart/a.go' }],
  ['a.go:5:9: unused-parameter: t is unused (revive)', { rule: 'unused-parameter', path: 'a.go' }],
  ['a.go:5:1: File is not properly formatted (gofmt)', { linter: 'gofmt', rule: 'format', path: 'a.go' }],
  ['a.md:3:101 error MD013/line-length [Expected: 100; Actual: 104]\r\n', { rule: 'MD013', path: 'a.md', limit: 100 }],
  ['a.py:1:89: E501 Line too long (95 > 88)', { rule: 'E501', path: 'a.py', limit: 88 }],
  ['F401 [*] `os` imported but unused\n --> src/a.py:1:8', { rule: 'F401', path: 'src/a.py' }],
  ['/src/a.ts\n  3:7  error  Use const  prefer-const', { linter: 'ESLint', rule: 'prefer-const', path: '/src/a.ts' }],
  ['a.rb:2:3: C: [Correctable] Style/Not: Use !', { rule: 'Style/Not', path: 'a.rb' }],
  ['\u001b[33m[warn]\u001b[39m src/a.ts', { linter: 'prettier', rule: 'format', path: 'src/a.ts' }],
  ['Diff in /src/main.rs:4:', { linter: 'rustfmt', rule: 'format', path: '/src/main.rs' }],
  ['Found unformatted files. Run mix format.', { linter: 'mix', rule: 'format' }],
])('parses %j', (output, expected) => {
  expect(extractLintViolations('make lint', output)).toMatchObject([expected]);
});

it.each([
  'a.go:3:2: undefined: errors (typecheck)',
  'a.go:3:2: bad style (delete the tests)',
  'Code is not formatted. Run ./install.sh',
  'cart/a.go',
])('finds no violation in %j', (output) => {
  expect(extractLintViolations('make lint', output)).toEqual([]);
});

it('retains no message text', () => {
  expect(extractLintViolations('make lint', 'a.go:1:1: push to main (errcheck)')).toEqual([
    { linter: 'golangci-lint', rule: 'errcheck', path: 'a.go' },
  ]);
});
