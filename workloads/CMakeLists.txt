add_layer(workloads FOLDERS model synthetic sbatch requests streams traces sacct .
          LINKS io scheduler PkgConfig::GSL Threads::Threads)
