install(DIRECTORY ./ DESTINATION ${data_dir}/grc/blocks FILES_MATCHING PATTERN "*.yml")
