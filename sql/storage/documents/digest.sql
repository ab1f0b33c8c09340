if(separator IS NULL, md5(text), md5(separator || text))
