import { describe, expect, it } from 'vitest';
import { compileMatcher, validateMatcher } from '../../lib/triggers/matcher.ts';

describe('compileMatcher', () => {
  it.each([
    ['regex', 'force.push', 'Never FORCE-PUSH', true],
    ['regex', '^error:', 'ok\nerror: no', true],
    ['regex', '(?-i)branch -d', 'git branch -D x', false],
    ['command_prefix', 'git branch -D', 'cd r && git  branch\t-D x', true],
    ['command_prefix', 'git branch -d', 'git branch -D x', false],
    ['command_prefix', 'npm', 'pnpm install', false],
    ['command_prefix', 'git push --force', 'git push --force-with-lease', false],
    ['command_prefix', 'git add docs/', 'git add docs/plan.md', true],
    ['command_prefix', 'npm install', 'まずnpm installして', true],
    ['path_glob', 'migrations/*.sql', '/srv/shop/db/migrations/001.sql', true],
    ['path_glob', 'migrations/*.sql', 'old_migrations/001.sql', false],
    ['path_glob', '*.sql', 'Look at "db/a.sql".', true],
    ['path_glob', '*.ts', 'app.tsx', false],
    ['path_glob', '*.ts', 'app.ts.map', false],
    ['path_glob', 'src/**/*.{ts,tsx}', 'src/app.tsx:12', true],
    ['path_glob', 'v[0-9]/?.md', 'v2/a.md', true],
    ['path_glob', 'v[!0-9]/a.md', 'v2/a.md', false],
    ['path_glob', 'app/[user-id]/*', 'app/[user-id]/page.tsx', true],
    ['path_glob', './vendor/', '/srv/vendor/a/b.go', true],
    ['path_glob', 'ドキュメント/*.md', 'ドキュメント/設計.md', true],
    ['phrase_set', ['git'], 'one digit on GitHub', false],
    ['phrase_set', ['add a migration'], 'Add a\nmigration!', true],
    ['phrase_set', ['migration'], 'run the migrations', true],
    ['phrase_set', ["don't push"], 'Don’t push', true],
    ['phrase_set', ['тест'], 'протест', false],
    ['phrase_set', ['тест'], 'Запусти ТЕСТ', true],
    ['phrase_set', ['部署'], '请部署到生产', true],
    ['phrase_set', ['pnpm'], 'pnpmを使う', true],
    ['phrase_set', ['café'], 'cafe\u0301', true],
  ])('%s %j on %j is %s', (kind, value, text, expected) => {
    expect(validateMatcher({ kind, value })).toBeNull();
    expect(compileMatcher({ kind, value })(text)).toBe(expected);
  });

  it('finishes on patterns that make a backtracking engine hang', () => {
    expect(compileMatcher({ kind: 'regex', value: '(a+)+b' })('a'.repeat(50_000))).toBe(false);
    expect(compileMatcher({ kind: 'path_glob', value: `${'*a'.repeat(20)}b` })('a'.repeat(50_000))).toBe(false);
  });
});

describe('validateMatcher', () => {
  it.each([
    ['regex', 'a|b*', 'empty text'],
    ['regex', '\\w+', 'nearly anything'],
    ['regex', '[a-z] [a-z]', 'nearly anything'],
    ['regex', 'npm(?! ci)', 'does not compile'],
    ['regex', 'x{900}y{900}', 'repeats too much'],
    ['regex', 'x'.repeat(301), 'over 300'],
    ['path_glob', '**/*', 'too short'],
    ['path_glob', '*.*', 'too short'],
    ['command_prefix', ' g ', 'too short'],
    ['phrase_set', [], 'too short'],
    ['phrase_set', ['deploy', 'the'], 'nearly anything'],
  ])('rejects %s %j', (kind, value, problem) => {
    expect(validateMatcher({ kind, value })).toContain(problem);
  });
});
