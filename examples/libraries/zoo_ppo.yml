# Hyperparameters for rl-zoo3, whose PPO has no mask: an illegal play stands or declines.
#   python -m rl_zoo3.train --algo ppo --env CountingBlackjackPlay-v1 --gym-packages blackjack_env \
#       --conf-file zoo_ppo.yml --eval-freq -1
#   blackjack-rl evaluate logs/ppo/CountingBlackjackPlay-v1_1 --trust
CountingBlackjackPlay-v1:
  env_kwargs:
    observation: basic
    reward: luck-adjusted
  normalize: true
  policy: MlpPolicy
  n_timesteps: !!float 3e5
  n_envs: 64
  n_steps: 64
  batch_size: 512
  n_epochs: 3
  gamma: 1.0
  gae_lambda: 0.5
  learning_rate: lin_3e-3
  ent_coef: 0.02
