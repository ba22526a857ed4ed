# Written by `rewarderd learn`.
id: nbmuncher-v0
credit: {author: Hossein Bakhtiarifar, licence: CC0-1.0}
goal: Eat the food, and avoid the traps and the trolls.
screen: [726, 516]
fps: 30

launch:
  command: [xterm, -hold, -fn, 9x15, -geometry, 80x34+0+0, -e, nbmuncher]
  packages: [nbsdgames, xterm, xfonts-base]

actions:
  keys: [Left, Right, Up, Down]

values:
  score: {box: [153, 18, 69, 14], samples: score, rises: true, starts_at: 0}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [2, 441]}
done: [{screen: game_over}]
settle: 0.25

limits:
  seconds_without_progress: 120

reset:
  relaunch: true
  after_launch: [{wait: 1.07}]
  timeout: 31
