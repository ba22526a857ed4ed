# Written by `rewarderd learn`.
id: nbmiketron-v0
credit: {author: Hossein Bakhtiarifar, licence: CC0-1.0}
goal: Steer the line for as long as you can without hitting it or an obstacle.
screen: [726, 516]
fps: 10

launch:
  command: [xterm, -hold, -fn, 9x15, -geometry, 80x34+0+0, -e, nbmiketron]
  packages: [nbsdgames, xterm, xfonts-base]

actions:
  keys: [Left, Right, Up, Down]

values:
  score: {box: [162, 18, 69, 14], samples: score, rises: true, starts_at: 0}
reward: [{value: score}]

screens:
  game_over: {picture: game_over/game_over.png, at: [2, 438]}
done: [{screen: game_over}]
settle: 0.25

limits:
  seconds_without_progress: 120

reset:
  relaunch: true
  after_launch: [{wait: 2.4}, {key: Return, hold: 0.1}, {wait: 0.27}]
  timeout: 33
