"""One ament_python package, which is also an ordinary wheel."""

from glob import glob

from setuptools import find_packages, setup

PACKAGES = ["ballplate_control", "ballplate_sim", "ballplate_eval"]

# Each Python package is a ROS package too, so that `ros2 run` and `ros2 launch` find it by name.
data_files = [
    ("share/ament_index/resource_index/packages", glob("resource/*")),
    ("share/ballplate", ["package.xml"]),
    ("share/ballplate/config", glob("config/*")),
    *((f"lib/{name}", glob(f"scripts/{name}/*_node")) for name in PACKAGES),
    *((f"share/{name}/launch", glob(f"launch/{name}/*.launch.py")) for name in PACKAGES),
]

setup(
    name="ballplate",
    version="0.1.0",
    description="Ball-on-plate control for ROS 2: a PID, a bounded learned residual, a benchmark",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["ballplate_*"]),
    package_data={
        "ballplate_control": ["controllers/policies/*.npz", "fastdds.xml", "plate.rviz"],
        "ballplate_eval": ["report/*.jinja", "console/page/*"],
    },
    data_files=data_files,
    entry_points={"console_scripts": ["ballplate = ballplate_eval.cli:main"]},
    install_requires=[
        # Where Ubuntu 24.04 has a usable release, that is the lower bound. CI runs on the bounds.
        "av>=12.0.0",
        "backports.zstd>=1.0.0",
        "click>=8.1.6",
        "cloudpickle>=3.0.0",
        "filelock>=3.13.1",
        "jinja2>=3.1.2",
        "matplotlib>=3.6.3",
        "mujoco>=3.3.6",
        "numpy>=1.26.4",
        # Ubuntu's 4.6 works too, but the wheel of 4.6 lacks ArUco.
        "opencv-python-headless>=4.7",
        "pandas>=2.1.4",
        "pillow>=10.2.0",
        "pydantic>=2.6",
        "PyYAML>=6.0.1",
        "rich>=13.7.1",
        "rosbags>=0.11",
        "ruamel.yaml>=0.17.21",
        "scipy>=1.11.4",
    ],
    extras_require={
        "ros": ["ros-rclpy[fastrtps]==7.1.6", "ros-common-interfaces==5.3.6"],
        "train": [
            "cma>=4",
            "gymnasium>=1.1",
            "rsl-rl-lib>=6.1,<7",
            "tensorboard",
            "torch>=2.6",
        ],
        "console": ["aiohttp>=3.9.1"],
        "cluster": ["distributed>=2024.1"],
        "test": [
            "hypothesis",
            "mypy~=2.5.0",
            "playwright",
            "psutil",
            "pytest",
            "pytest-xdist",
            "ruff~=0.17.8",
            "stable-baselines3>=2.6",
            "types-PyYAML",
        ],
        "benchmarks": ["psutil", "stable-baselines3>=2.6"],
    },
)
