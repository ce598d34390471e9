import { expect, test } from 'vitest';
import { tokenizeTopic } from '../../lib/text/function-words.ts';

test.each([
  ['Pourquoi le bouton est-il dans la marge ?', 'Il faut lancer le serveur dans la racine, pourquoi pas'],
  ['Por que os testes não passam com isso?', 'Não use os atalhos com isso, por favor'],
  ['Warum ist die Schrift mit dem Logo so klein?', 'Die Migration ist mit dem Skript zu starten'],
  ['Почему это не работает для кнопки?', 'Это не нужно для миграций'],
  ['为什么我们的按钮不可以点击', '我们的迁移不可以跳过'],
  ['ボタンの色を青にするようにしてください', '移行はスクリプトで実行するようにしてください'],
  ['버튼 색상을 변경해 주세요', '스크립트를 실행해 주세요'],
  ['Why does the button not move?', 'Why does npm not work here'],
])('%j and %j share fewer than two terms', (left, right) => {
  expect(new Set(tokenizeTopic(left)).intersection(new Set(tokenizeTopic(right))).size).toBeLessThan(2);
});

test('a technical term that is a function word elsewhere is retained in English text', () => {
  expect(tokenizeTopic('Run du on the CI bin directory')).toEqual(['run', 'du', 'ci', 'bin', 'directory']);
});

test('content words are retained', () => {
  expect(tokenizeTopic('Instala las dependencias con pnpm')).toEqual(['instala', 'dependencia', 'pnpm']);
  expect(tokenizeTopic('移行をテストしたい')).toEqual(['移行', 'テス', 'スト']);
});
