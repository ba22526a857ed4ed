# Written by `rewarderd learn`.
id: nbjewels-v0
credit: {author: Hossein Bakhtiarifar, licence: CC0-1.0}
goal: Drop the pairs so that four jewels of a kind line up.
screen: [726, 516]
fps: 30

launch:
  command: [xterm, -hold, -fn, 9x15, -geometry, 80x34+0+0, -e, nbjewels]
  packages: [nbsdgames, xterm, xfonts-base]

actions:
  keys: [Left, Right, Up, Down, space, Left+space, Right+space, Up+space, Down+space]

values:
  score: {box: [54, 3, 69, 14], samples: score, rises: true, starts_at: 0, also: [{only_on: game_over, box: [137, 18, 38, 14], samples: game_over/game_over_score}]}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [6, 23]}
done: [{screen: game_over}]
settle: 0.52

limits:
  seconds_without_progress: 120

reset:
  relaunch: true
  after_launch: [{wait: 1.07}]
  timeout: 31
